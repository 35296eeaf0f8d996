-- Starts `steno lsp` and binds its keys. Everything else happens in the server.
local M = {}

local api = vim.api
local inline = vim.lsp.inline_completion

local defaults = {
  cmd = { 'steno', 'lsp' },
  filetypes = { 'python', 'java', 'javascript', 'javascriptreact', 'r', 'rmd', 'quarto' },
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

local TIMEOUT_MS = 5000
local models = {} -- By document URI.
local shown = {} -- By buffer: the row, and the line around the cursor, for which the visible suggestion was made.

local function client()
  return vim.lsp.get_clients({ name = 'stenocode', bufnr = 0 })[1]
end

local function inserting()
  return vim.startswith(api.nvim_get_mode().mode, 'i')
end

local function close_undo_step()
  vim.go.undolevels = vim.go.undolevels
end

-- Waiting keeps the keys typed meanwhile in the queue, so they land after the edit.
local function edit(method, extra)
  local server = client()
  if not server then
    return false
  end
  local buffer, tick = api.nvim_get_current_buf(), vim.b.changedtick
  local params = vim.tbl_extend('force', vim.lsp.util.make_position_params(0, server.offset_encoding), extra or {})
  local response = server:request_sync(method, params, TIMEOUT_MS, buffer)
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
  end
  close_undo_step()
  return true
end

--- Expand the cursor's line and open the next one.
---@param mode? 'letters'|'shorthand' The `mode` setting if left out.
function M.expand(mode)
  if not edit('stenocode/expand', { mode = mode }) and inserting() then
    api.nvim_feedkeys(vim.keycode('<End><CR>'), 'in', false)
  end
end

--- Put the next alternative in place of the last expansion.
function M.cycle()
  edit('stenocode/cycle')
end

-- Neovim keeps showing a suggestion while the next is on its way, and would insert it where it was made.
local function accept(pattern)
  return inline.get({
    on_accept = function(item)
      local server, origin = client(), shown[api.nvim_get_current_buf()]
      if not server or item.client_id ~= server.id then
        return item
      end
      local row, column = unpack(api.nvim_win_get_cursor(0))
      local line = api.nvim_get_current_line()
      local head = line:sub(1, column)
      local whole = origin and origin.row == row and origin.tail == line:sub(column + 1) and origin.head .. item.insert_text
      if not (whole and #head >= #origin.head and vim.startswith(whole, head)) then
        return nil
      end
      local rest = whole:sub(#head + 1)
      local text = vim.fn.matchstr(rest, pattern)
      api.nvim_buf_set_text(0, row - 1, column, row - 1, column, { text })
      api.nvim_win_set_cursor(0, { row, column + #text })
      if text == rest then
        server:exec_cmd(item.command)
      end
    end,
  })
end

--- Take the visible suggestion. Returns false if there is none.
function M.accept()
  return accept('.*')
end

--- Take the next word of the visible suggestion. Returns false if there is none.
function M.accept_word()
  return accept([[\v^\W*\w*]])
end

--- Hide the visible suggestion. Returns false if there is none.
function M.dismiss()
  return inline.get({
    on_accept = function()
      local server = client()
      if server then
        server:notify('stenocode/dismissed', vim.empty_dict())
      end
    end,
  })
end

--- The model that serves the current buffer, for a status line.
function M.status()
  return client() and (models[vim.uri_from_bufnr(0)] or 'no model') or ''
end

-- Neovim's own handler takes any answer, even one for a line that has changed since.
local function drop_stale_suggestions(server)
  local request = server.request
  function server:request(method, params, handler, buffer)
    if method ~= 'textDocument/inlineCompletion' or not handler then
      return request(self, method, params, handler, buffer)
    end
    buffer = (buffer or 0) == 0 and api.nvim_get_current_buf() or buffer
    local tick, row, column = vim.b[buffer].changedtick, unpack(api.nvim_win_get_cursor(0))
    local line = api.nvim_get_current_line()
    local origin = { row = row, head = line:sub(1, column), tail = line:sub(column + 1) }
    return request(self, method, params, function(err, result, context)
      if api.nvim_buf_is_valid(buffer) then
        shown[buffer] = origin
        handler(err, vim.b[buffer].changedtick == tick and result or {}, context)
      end
    end, buffer)
  end
end

local function bind(keys, buffer)
  local function map(modes, name, action, expr)
    if keys[name] then
      vim.keymap.set(modes, keys[name], action, { buffer = buffer, expr = expr, desc = 'Stenocode: ' .. name })
    end
  end
  map('i', 'expand', function()
    M.expand()
  end)
  map('i', 'shorthand', function()
    M.expand('shorthand')
  end)
  map('i', 'cycle', M.cycle)
  for _, name in ipairs({ 'accept', 'accept_word', 'dismiss' }) do
    map('i', name, function()
      return M[name]() and '' or keys[name]
    end, true)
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
    on_init = function(server)
      drop_stale_suggestions(server)
      local quiet = { underline = true, signs = false, virtual_text = false, virtual_lines = false, update_in_insert = true }
      vim.diagnostic.config(quiet, vim.lsp.diagnostic.get_namespace(server.id))
    end,
    on_attach = function(_, buffer)
      inline.enable(true, { bufnr = buffer })
      bind(config.keys or {}, buffer)
    end,
  })
  vim.lsp.enable('stenocode')
end

return M
