-- Presses keys in a second, headless Neovim without looking at its screen. Arguments: plugin folder, file, keys, server command.
local plugin, file, keys = unpack(arg)
local THINKING_MS = 500 -- Long enough for a suggestion to show if the answers are prompt.
local status
local editor = vim.fn.jobstart({ vim.v.progpath, '--clean', '--embed', '--headless', '-n', '-i', 'NONE' }, {
  rpc = true,
  on_exit = function(_, code)
    status = code
  end,
})

vim.rpcrequest(
  editor,
  'nvim_exec_lua',
  [[local plugin, file, command = ...
  vim.opt.runtimepath:append(plugin)
  require('stenocode').setup({ cmd = command })
  vim.cmd.edit(file)]],
  { plugin, file, { unpack(arg, 4) } }
)
for _, key in ipairs(vim.fn.split(keys .. '<Esc>:wq<CR>', [[\(<[^>]*>\|.\)\zs]])) do
  if key ~= '<think>' then
    vim.rpcnotify(editor, 'nvim_input', key)
  end
  vim.wait(key == '<think>' and THINKING_MS or 20)
end
vim.wait(200000, function()
  return status ~= nil
end)
assert(status == 0, 'Neovim did not write the file and quit.')
