-- Starts `steno lsp` and binds its keys. Everything else happens in the server.
local M = {}

local api = vim.api
local commands = require('stenocode.commands')
local keys = require('stenocode.keys')
local lists = require('stenocode.lists')
local offers = require('stenocode.offers')
local remote = require('stenocode.server')

local defaults = {
  cmd = { 'steno', 'lsp' },
  filetypes = {
    'python', 'java', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'go', 'r',
    'rmd', 'quarto', 'rnoweb', 'vue', 'svelte',
  },
  settings = {},
  keys = {
    expand = '<C-j>',
    shorthand = '<M-j>',
    in_place = '<M-i>',
    cycle = '<C-l>',
    confirm = '<M-y>',
    accept = '<C-f>',
    accept_word = '<M-f>',
    accept_line = '<M-e>',
    dismiss = '<C-]>',
  },
}

local ask, client, is_on, statuses, TIMEOUT_MS = remote.ask, remote.client, remote.is_on, remote.statuses, remote.TIMEOUT_MS
local config, is_starting, saved = defaults, false, 0

local function inserting()
  return vim.startswith(api.nvim_get_mode().mode, 'i')
end

local function close_undo_step()
  vim.go.undolevels = vim.go.undolevels
end

-- Waiting keeps the keys typed meanwhile in the queue, so they land after the edit. Ctrl+C ends it.
local function edit(method, extra)
  vim.wait(TIMEOUT_MS, function()
    return not is_starting
  end, 10)
  local server, buffer, tick = client(), api.nvim_get_current_buf(), vim.b.changedtick
  local result = is_on() and ask(method, extra)
  if not result or vim.b[buffer].changedtick ~= tick then
    return false
  end
  local function place(position)
    local line = api.nvim_buf_get_lines(buffer, position.line, position.line + 1, true)[1]
    return position.line, vim.str_byteindex(line, server.offset_encoding, position.character, false)
  end
  local row, column = place(result.range.start)
  local end_row, end_column = place(result.range['end'])
  local lines = vim.split((result.newText:gsub('\r\n?', '\n')), '\n')
  close_undo_step()
  api.nvim_buf_set_text(buffer, row, column, end_row, end_column, lines)
  if result.cursor then
    row, column = place(result.cursor)
    api.nvim_win_set_cursor(0, { row + 1, column })
  end
  if #lines > 1 then
    keys.feed('<End>') -- A move starts the insertion anew, or `.` would repeat both lines as one, unexpanded.
  elseif result.choices then
    offers.show_choices(result.range.start.line, result.choices, result.chosen)
  end
  close_undo_step()
  return true
end

--- Expand the cursor's line and open the next one.
---@param mode? 'letters'|'shorthand'|'free' The `mode` setting if left out.
function M.expand(mode)
  if not is_on() then
    return false
  end
  if not edit('stenocode/expand', { mode = mode }) and inserting() then
    keys.feed('<End><CR>')
  end
  return true
end

--- Expand the cursor's line and stay. Returns false if that changes nothing.
function M.in_place()
  return edit('stenocode/expand', { stay = true })
end

--- Take away the mark at the cursor, or else all marks. Returns false if there is none.
function M.confirm()
  return ask('workspace/executeCommand', 'stenocode.keepGuess') == true
end

--- Put the next choice in place of the word at the cursor, or else of the line. Returns false if there is none.
function M.cycle()
  return edit('stenocode/cycle')
end

--- Take the visible preview or suggestion. Returns false if there is none.
function M.accept()
  return offers.accept([[\_.*]])
end

--- Take the next word of the visible suggestion. Returns false if there is none.
function M.accept_word()
  return offers.accept([[\v^\_W*\w*]])
end

--- Take the visible suggestion up to the end of its next line. Returns false if there is none.
function M.accept_line()
  return offers.accept('^\n*[^\n]*')
end

M.dismiss = offers.dismiss

--- For a status line: what is being done or else the buffer's model, and the keys saved.
function M.status()
  local status = client() and statuses[vim.uri_from_bufnr(0)]
  if not status then
    return ''
  end
  local function text(value)
    return type(value) == 'string' and value
  end
  local state = not status.isOn and 'Stenocode is off' or text(status.busy) or text(status.model) or 'no model'
  return saved == 0 and state or ('%s, %d keys saved'):format(state, saved)
end

local function shorthand()
  return M.expand('shorthand')
end

-- The keys are bound before the server has started, so that an early one waits for it.
local function bind(buffer)
  if vim.list_contains(config.filetypes, vim.bo[buffer].filetype) and vim.bo[buffer].buftype == '' then
    for name in pairs(defaults.keys) do
      if config.keys and config.keys[name] then
        keys.bind(buffer, config.keys[name], name, name == 'shorthand' and shorthand or M[name])
      end
    end
  end
end

-- Neovim knows the first lines of Python's and Node's scripts, but not these.
local function script_filetype(_, buffer)
  local line = buffer and buffer > 0 and api.nvim_buf_get_lines(buffer, 0, 1, false)[1] or ''
  for program, filetype in pairs({ Rscript = 'r', deno = 'typescript', bun = 'typescript', tsx = 'typescript', ['ts%-node'] = 'typescript' }) do
    if line:match('^#!.*[/ ]' .. program .. '%f[%s%z]') then
      return filetype
    end
  end
end

function M.setup(options)
  if vim.fn.has('nvim-0.12') == 0 then
    return vim.notify('Stenocode needs Neovim 0.12 or newer.', vim.log.levels.ERROR)
  end
  config = vim.tbl_deep_extend('force', defaults, options or {})
  commands.create(config)
  if vim.fn.executable(config.cmd[1]) == 0 and vim.fn.filereadable(commands.path_file()) == 1 then
    config.cmd = { vim.fn.readfile(commands.path_file())[1] or config.cmd[1], 'lsp' }
  end
  if vim.fn.executable(config.cmd[1]) == 0 then
    local message = 'Stenocode cannot find %s. Run `pip install .` in its checkout, or pick it with :Stenocode path.'
    return vim.notify(message:format(config.cmd[1]), vim.log.levels.ERROR)
  end
  api.nvim_set_hl(0, 'StenocodeSuggestion', { link = 'ComplHint', default = true })
  api.nvim_set_hl(0, 'StenocodePreview', { link = 'Comment', default = true })
  vim.filetype.add({ pattern = { ['.*/[^./]+'] = { script_filetype, { priority = -math.huge } } } })
  vim.lsp.config('stenocode', {
    cmd = config.cmd,
    filetypes = config.filetypes,
    init_options = next(config.settings) and config.settings or nil,
    -- The server finds each file's repository itself, so one process serves them all.
    reuse_client = function(running)
      return running.name == 'stenocode'
    end,
    -- Typing speed is told from when the edits arrive.
    flags = { debounce_text_changes = 0 },
    handlers = {
      ['$/stenocode/status'] = function(_, status)
        statuses[status.uri] = status
        if type(status.message) == 'string' then
          vim.notify_once('Stenocode: ' .. status.message, vim.log.levels.WARN)
        end
        vim.cmd.redrawstatus()
      end,
      ['$/stenocode/saved'] = function(_, count)
        saved = count.keys
        vim.cmd.redrawstatus()
      end,
    },
    before_init = function()
      is_starting = true
    end,
    on_exit = function()
      is_starting = false
    end,
    on_init = function(server)
      is_starting = false
      server.server_capabilities.inlineCompletionProvider = nil -- Or Neovim would show each suggestion again.
      lists.watch(server)
      local quiet = { underline = true, signs = false, virtual_text = false, virtual_lines = false, update_in_insert = true }
      vim.diagnostic.config(quiet, vim.lsp.diagnostic.get_namespace(server.id))
    end,
    on_attach = function(_, buffer)
      if vim.bo[buffer].omnifunc == 'v:lua.vim.lsp.omnifunc' then
        vim.bo[buffer].omnifunc = "v:lua.require'stenocode.lists'.omnifunc"
      end
      bind(buffer) -- Again, over what a later plugin for the file type has bound.
    end,
  })
  local group = api.nvim_create_augroup('stenocode', {})
  api.nvim_create_autocmd('FileType', {
    group = group,
    callback = function(event)
      bind(event.buf)
    end,
  })
  api.nvim_create_autocmd('CompleteDone', { group = group, callback = lists.remove_tail })
  api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP', 'CursorMovedI' }, {
    group = group,
    callback = function(event)
      offers.update(is_on() and client(), event.event ~= 'CursorMovedI')
    end,
  })
  api.nvim_create_autocmd('InsertEnter', {
    group = group,
    callback = vim.schedule_wrap(function()
      offers.update(is_on() and client(), true)
    end),
  })
  api.nvim_create_autocmd('ModeChanged', { group = group, pattern = 'i*:[^i]*', callback = offers.hide })
  api.nvim_create_autocmd('BufLeave', { group = group, callback = offers.hide })
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    bind(buffer)
  end
  vim.lsp.enable('stenocode')
end

return M
