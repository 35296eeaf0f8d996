-- Types into a second, headless Neovim that has the plugin. Arguments: plugin folder, Python, server, file, line, typed line.
local plugin, python, server, file, LINE, TYPED = unpack(arg)
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '-i', 'NONE' }, { rpc = true })

local function lua(code, ...)
  if vim.rpcrequest(editor, 'nvim_get_mode').mode == 'r' then -- A message waits for Enter, and so would this.
    vim.rpcrequest(editor, 'nvim_input', '<CR>')
    error(vim.rpcrequest(editor, 'nvim_exec2', 'messages', { output = true }).output)
  end
  return vim.rpcrequest(editor, 'nvim_exec_lua', code, { ... })
end

local function keys(text)
  for _, key in ipairs(vim.fn.split(text, [[\(<[^>]*>\|.\)\zs]])) do
    vim.rpcrequest(editor, 'nvim_input', key)
    if not vim.rpcrequest(editor, 'nvim_get_mode').blocking then -- As after `F`.
      lua('')
    end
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
local function shown(namespace)
  return ([[vim.iter(vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace(%q), 0, -1, { details = true }))
    :map(function(mark) return vim.list_extend({ mark[4].virt_text }, mark[4].virt_lines or {}) end):flatten()
    :map(function(chunks) return vim.iter(chunks):map(function(chunk) return chunk[1] end):join('') end):join('\n')]]):format(namespace)
end
local GHOST, MARKS = shown('stenocode.offers'), 'vim.tbl_map(function(hint) return hint.message end, vim.diagnostic.get(0, { lnum = vim.fn.line(".") - 1 }))'
local function start_function()
  keys('<Esc>Go<C-u><Esc>0Cdef total_g(self, amount, currency):<CR>')
end

lua(
  [[local plugin, python, server, file = ...
  vim.opt.runtimepath:append(plugin)
  vim.cmd("imap <expr> <C-f> v:true ? 'mine' : ''")
  require('stenocode').setup({ cmd = { python, server }, settings = { mode = 'letters' } })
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
expect('highlight', MARKS, { 'Type r for return.', 'Type s for self.' })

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

keys('<Esc>:Stenocode letters<CR>')
expect('the set', '#vim.api.nvim_list_wins()', 2)
lua([[vim.lsp.get_clients()[1]:notify('workspace/didChangeConfiguration', { settings = { stenocode = { mode = 'free' } } })]])
start_function()
keys('ret s')
expect('preview', GHOST, '  → ' .. LINE)
keys('<C-f>;')
expect('taking a preview', CURRENT, LINE .. ';')
expect('its doubt', MARKS, { 'ledger_total is a guess. It may be: ledger_tally' })
keys('<Esc>Fgi<C-l>')
expect('choices', shown('stenocode.choices'), '  ledger_total  ledger_tally')
expect('choosing', CURRENT, 'return self.ledger_tally(amount, currency);')
expect('no mark', MARKS, {})

start_function()
keys('ret s')
expect('preview', GHOST, '  → ' .. LINE)
vim.rpcrequest(editor, 'nvim_input', '_v2<C-f>')
expect('letters that the preview lacks', CURRENT, 'ret s_v2mine')

keys('<Esc>Go<C-u>f(x, l(a), b)<Esc>F(i<M-i>gth')
expect('in place', CURRENT, 'f(x, length(a), b)')
keys('<Esc>oplain<C-l><M-i><M-y><M-e><M-f>er')
expect('keys with nothing to do', CURRENT, 'plainer')
keys('<Esc>ox = cfg + zq<M-i>')
expect('marks', '#' .. MARKS, 2)
keys('<M-y>')
expect('confirming', '#' .. MARKS, 1)

keys('<Esc>owith')
expect('several lines', GHOST, ' ledger:\n    ledger.open()\n    ledger.close()')
keys('<M-e><M-e>')
expect('taking a line', LAST_TWO, { 'with ledger:', '    ledger.open()' })
keys('<C-f>')
expect('taking the rest', LAST_TWO, { '    ledger.open()', '    ledger.close()' })
expect('the count', [[require('stenocode').status():match(', %d+ keys saved$') ~= nil]], true)

keys('<Esc>:Stenocode pause<CR>')
expect('pausing', [[require('stenocode').status():match('^Stenocode is off') ~= nil]], true)
keys('Go<C-u>t 1<C-j><C-f>')
expect('keys while paused', LAST_TWO, { 't 1', 'mine' })

keys('<Esc>')
lua('vim.lsp.get_clients()[1]:stop()')
expect('stopping', '#vim.lsp.get_clients({ _uninitialized = true })', 0)
vim.fn.jobstop(editor)
