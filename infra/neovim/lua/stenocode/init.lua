-- Starts `steno lsp` and binds its keys. Everything else happens in the server.
local M = {}

local api = vim.api
local keys = require('stenocode.keys')
local offers = require('stenocode.offers')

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
    cycle = '<C-l>',
    accept = '<C-f>',
    accept_word = '<M-f>',
    dismiss = '<C-]>',
  },
}

local TIMEOUT_MS = 30000
local models = {} -- By document URI.
local is_starting = false

local function client()
  return vim.lsp.get_clients({ name = 'stenocode', bufnr = 0 })[1]
end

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
  local server = client()
  if not server then
    return false
  end
  local buffer, tick = api.nvim_get_current_buf(), vim.b.changedtick
  local params = vim.tbl_extend('force', vim.lsp.util.make_position_params(0, server.offset_encoding), extra or {})
  local response = server:request_sync(method, params, TIMEOUT_MS, buffer)
  if not response then
    vim.notify('Stenocode has not answered, and left the line as it is.', vim.log.levels.WARN)
  end
  local result = response and response.result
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
    keys.feed('<End>') -- A move starts the insertion anew, or `.` would repeat both lines as one, unexpanded.
  end
  close_undo_step()
  return true
end

--- Expand the cursor's line and open the next one.
---@param mode? 'letters'|'shorthand'|'free' The `mode` setting if left out.
function M.expand(mode)
  if not edit('stenocode/expand', { mode = mode }) and inserting() then
    keys.feed('<End><CR>')
  end
  return true
end

--- Put the next alternative in place of the expansion at the cursor. Returns false if there is none.
function M.cycle()
  return edit('stenocode/cycle')
end

--- Take the visible suggestion. Returns false if there is none.
function M.accept()
  return offers.accept('.*')
end

--- Take the next word of the visible suggestion. Returns false if there is none.
function M.accept_word()
  return offers.accept([[\v^\W*\w*]])
end

M.dismiss = offers.dismiss

--- The model that serves the current buffer, for a status line.
function M.status()
  return client() and (models[vim.uri_from_bufnr(0)] or 'no model') or ''
end

local function shorthand()
  return M.expand('shorthand')
end

-- The keys are bound before the server has started, so that an early one waits for it.
local function bind(config, buffer)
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
  local config = vim.tbl_deep_extend('force', defaults, options or {})
  if vim.fn.executable(config.cmd[1]) == 0 then
    local message = 'Stenocode cannot find %s; install it, or give its path in setup({ cmd = ... }).'
    return vim.notify(message:format(config.cmd[1]), vim.log.levels.ERROR)
  end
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
        models[status.uri] = status.model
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
      offers.watch(server)
      local quiet = { underline = true, signs = false, virtual_text = false, virtual_lines = false, update_in_insert = true }
      vim.diagnostic.config(quiet, vim.lsp.diagnostic.get_namespace(server.id))
    end,
    on_attach = function(_, buffer)
      vim.lsp.inline_completion.enable(true, { bufnr = buffer })
      if vim.bo[buffer].omnifunc == 'v:lua.vim.lsp.omnifunc' then
        vim.bo[buffer].omnifunc = "v:lua.require'stenocode.offers'.omnifunc"
      end
      bind(config, buffer) -- Again, over what a later plugin for the file type has bound.
    end,
  })
  local group = api.nvim_create_augroup('stenocode', {})
  api.nvim_create_autocmd('FileType', {
    group = group,
    callback = function(event)
      bind(config, event.buf)
    end,
  })
  api.nvim_create_autocmd('CompleteDone', { group = group, callback = offers.remove_tail })
  for _, buffer in ipairs(api.nvim_list_bufs()) do
    bind(config, buffer)
  end
  vim.lsp.enable('stenocode')
end

return M
