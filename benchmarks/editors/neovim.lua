-- The calls of screens.py, in a second, headless Neovim. Arguments: plugin folder, server command.
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '-i', 'NONE' }, { rpc = true })
local KEYS = { enter = '<CR>', expand = '<C-j>', cycle = '<C-l>', accept = '<C-f>', accept_line = '<M-e>', ['<'] = '<lt>' }

local function lua(code, ...)
  return vim.rpcrequest(editor, 'nvim_exec_lua', code, { ... })
end

local function input(keys)
  vim.rpcrequest(editor, 'nvim_input', keys)
  lua('')
end

local calls = {}

function calls.open(path)
  lua('vim.cmd.edit(vim.fn.fnameescape(...))', path)
  assert(vim.wait(120000, function()
    return lua("return require('stenocode').status():match('^steno%-base') ~= nil")
  end, 50))
  input('i')
end

function calls.close()
  input('<Esc>')
  lua("vim.cmd('silent write | bwipeout')")
end

function calls.put(text, row, column)
  lua(
    [[local text, row, column = ...
    local old, new, first = vim.api.nvim_buf_get_lines(0, 0, -1, true), vim.split(text, '\n'), 0
    while first < math.min(#old, #new) and old[first + 1] == new[first + 1] do first = first + 1 end
    local last = 0
    while last < math.min(#old, #new) - first and old[#old - last] == new[#new - last] do last = last + 1 end
    if first + last < math.max(#old, #new) then
      vim.api.nvim_buf_set_lines(0, first, #old - last, true, vim.list_slice(new, first + 1, #new - last))
    end
    vim.api.nvim_win_set_cursor(0, { row + 1, column })]],
    text, row, column
  )
  input('<Ignore>')
end

function calls.press(key)
  input(KEYS[key] or key)
end

function calls.offer()
  local text = lua([[local mark = vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace('stenocode.offers'), 0, -1, { details = true })[1]
    local own, below = mark and mark[4].virt_text, mark and mark[4].virt_lines or {}
    return vim.iter(own or below[1] or {}):map(function(chunk) return chunk[1] end):join('') .. (own and below[1] and '\n' or '')]])
  local preview = text:match('^ *  → (.*)')
  return { preview = preview or '', suggestion = preview and '' or text }
end

function calls.line(row)
  return lua('return vim.fn.getline(...)', row + 1)
end

function calls.text()
  return lua([[return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n')]])
end

lua("local plugin, command = ... vim.opt.runtimepath:append(plugin) require('stenocode').setup({ cmd = command })", arg[1], { unpack(arg, 2) })
for line in io.lines() do
  local call = vim.json.decode(line)
  io.stdout:write(vim.json.encode(calls[call[1]](unpack(call, 2)) or vim.NIL), '\n')
  io.stdout:flush()
end
lua([[vim.iter(vim.lsp.get_clients()):each(function(server) server:stop() end)
  vim.wait(30000, function() return #vim.lsp.get_clients({ _uninitialized = true }) == 0 end)]])
vim.fn.jobstop(editor)
