-- :Stenocode letters, path, pause and tutorial.
local M = {}

local api = vim.api
local offers = require('stenocode.offers')
local remote = require('stenocode.server')

local ask, client, TIMEOUT_MS = remote.ask, remote.client, remote.TIMEOUT_MS
local commands = {}

local function scratch(text, filetype)
  vim.cmd.tabnew()
  vim.bo.swapfile, vim.bo.bufhidden = false, 'wipe'
  api.nvim_buf_set_name(0, ('stenocode://%d/tutorial'):format(api.nvim_get_current_buf()))
  api.nvim_buf_set_lines(0, 0, -1, true, vim.split(text, '\n'))
  vim.bo.filetype = filetype
  api.nvim_create_autocmd('QuitPre', { buffer = 0, command = 'setlocal nomodified' })
end

function M.path_file()
  return vim.fs.joinpath(vim.fn.stdpath('state'), 'stenocode-path')
end

function commands.pause()
  offers.hide()
  local server = vim.lsp.get_clients({ name = 'stenocode' })[1]
  local response = server and server:request_sync('workspace/executeCommand', { command = 'stenocode.togglePause' }, TIMEOUT_MS)
  vim.notify(not response and 'Stenocode is not running.' or response.result and 'Stenocode is paused.' or 'Stenocode is on.')
end

function commands.letters()
  local rows = {}
  for letter, words in vim.spairs(ask('stenocode/letters') or {}) do
    table.insert(rows, ('%s  %s'):format(letter, table.concat(words, ' ')))
  end
  vim.lsp.util.open_floating_preview(#rows > 0 and rows or { 'Open a file of code first.' }, '', { border = 'single' })
end

function commands.tutorial(config)
  local page = ask('stenocode/tutorial', { keys = config.keys or nil })
  if not page then
    return client() or vim.notify('Open a file of your own code first.', vim.log.levels.WARN)
  end
  scratch(page.text, page.language)
  api.nvim_win_set_cursor(0, { page.line + 1, 0 })
  vim.cmd.startinsert()
end

function commands.path(config)
  vim.ui.input({ prompt = 'The steno command: ', completion = 'file' }, function(path)
    if path and vim.fn.executable(vim.fn.expand(path)) == 1 then
      vim.fn.mkdir(vim.fs.dirname(M.path_file()), 'p')
      vim.fn.writefile({ vim.fn.fnamemodify(vim.fn.exepath(vim.fn.expand(path)), ':p') }, M.path_file())
      require('stenocode').setup(config)
    elseif path then
      vim.notify(('%s is no program.'):format(path), vim.log.levels.ERROR)
    end
  end)
end

function M.create(config)
  local names = vim.fn.sort(vim.tbl_keys(commands))
  api.nvim_create_user_command('Stenocode', function(given)
    if not commands[given.args] then
      return vim.notify('Give one of: ' .. table.concat(names, ', '), vim.log.levels.ERROR)
    end
    commands[given.args](config)
  end, {
    nargs = 1,
    complete = function()
      return names
    end,
  })
end

return M
