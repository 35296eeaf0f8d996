-- Types into a second, headless Neovim that has the plugin. Arguments: plugin folder, Python, server, file, line, typed line.
local plugin, python, server, file, LINE, TYPED = unpack(arg)
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '-i', 'NONE' }, { rpc = true })

local function lua(code, ...)
  return vim.rpcrequest(editor, 'nvim_exec_lua', code, { ... })
end

local function keys(text)
  for _, key in ipairs(vim.fn.split(text, [[\(<[^>]*>\|.\)\zs]])) do
    vim.rpcrequest(editor, 'nvim_input', key)
    lua('')
  end
end

local function expect(what, code, wanted)
  local found
  local arrived = vim.wait(30000, function()
    found = lua('return ' .. code)
    return vim.deep_equal(found, wanted)
  end, 20)
  assert(arrived, ('%s: wanted %s, found %s\n%s'):format(what, vim.inspect(wanted), vim.inspect(found), lua('return vim.fn.execute("messages")')))
end

local LAST_TWO = 'vim.api.nvim_buf_get_lines(0, -3, -1, true)'
local CURRENT = 'vim.trim(vim.api.nvim_get_current_line())'
local GHOST = [[vim.iter(vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('nvim.lsp.inline_completion'), 0, -1, { details = true }))
  :map(function(mark) return mark[4].virt_text[1][1] end):join('')]]
local function start_function()
  keys('<Esc>Go<C-u><Esc>0Cdef total_g(self, amount, currency):<CR>')
end

lua(
  [[local plugin, python, server, file = ...
  vim.opt.runtimepath:append(plugin)
  vim.cmd("imap <expr> <C-f> v:true ? 'mine' : ''")
  require('stenocode').setup({ cmd = { python, server } })
  vim.cmd.edit(file)]],
  plugin,
  python,
  server,
  file
)
expect('status', [[require('stenocode').status():match('^steno%-base/') ~= nil]], true)

start_function()
keys(TYPED .. '  # 😀')
vim.rpcrequest(editor, 'nvim_input', '<C-j>pass') -- Typed ahead, without waiting for the expansion.
expect('expansion', LAST_TWO, { '    ' .. LINE .. '  # 😀', 'pass' })
keys('<Esc>u')
expect('undoing the typing', LAST_TWO, { '    ' .. LINE .. '  # 😀', '' })
keys('u')
expect('undoing the expansion', CURRENT, TYPED .. '  # 😀')

keys('0C    ' .. TYPED .. '<C-j>')
expect('second expansion', LAST_TWO, { '    ' .. LINE, '' })
for _, start in ipairs({ 'raise self.', 'r self.', 'r s.', 'return self.' }) do
  keys('<C-l>')
  expect('cycling', LAST_TWO, { '    ' .. start .. 'ledger_total(amount, currency)', '' })
end
expect('cursor after cycling', '{ vim.fn.line(".") == vim.fn.line("$"), vim.fn.col(".") }', { true, 1 })

start_function()
keys('re se.lt(am, cu)<M-j>')
expect('shorthand', LAST_TWO, { '    ' .. LINE, '' })

start_function()
keys('return self.ledger_')
expect('suggestion', GHOST, 'total(amount, currency)')
keys('to<C-f>') -- Before Neovim has asked again.
expect('accepting', CURRENT, LINE)
expect('highlight', 'vim.tbl_map(function(hint) return hint.message end, vim.diagnostic.get(0, { lnum = vim.fn.line(".") - 1 }))', { 'Type r for return.', 'Type s for self.' })

start_function()
keys('return self.ledger_')
expect('suggestion', GHOST, 'total(amount, currency)')
keys('<M-f>')
expect('accepting a word', CURRENT, 'return self.ledger_total')
keys('!<C-f><C-f>')
expect("the user's own mapping, when the suggestion no longer fits", CURRENT, 'return self.ledger_total!minemine')

start_function()
keys('return self.ledger_')
expect('suggestion', GHOST, 'total(amount, currency)')
vim.rpcrequest(editor, 'nvim_input', '<C-f>;')
expect('typing on after accepting', CURRENT, LINE .. ';')
keys('<Esc>oreturn self.ledger_')
expect('suggestion', GHOST, 'total(amount, currency)')
keys('<C-f><Esc>.')
expect('repeating', 'vim.tbl_map(vim.trim, ' .. LAST_TWO .. ')', { LINE, LINE })

start_function()
keys('return self.ledger_')
expect('suggestion', GHOST, 'total(amount, currency)')
keys('<C-]>')
expect('dismissing', GHOST, '')
keys('<C-x><C-o>')
expect('completion', CURRENT, 'return self.ledger_total')
keys('<Esc>hi<C-x><C-o><End>;')
expect('completion inside a word', CURRENT, 'return self.ledger_total;')

keys('<Esc>')
lua('vim.lsp.get_clients()[1]:stop()')
expect('stopping', '#vim.lsp.get_clients({ _uninitialized = true })', 0)
vim.fn.jobstop(editor)
