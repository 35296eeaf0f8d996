-- Suggestions and previews. Neovim's own inline completion waits 200 ms after a key, and cannot rewrite a line.
local M = {}

local api = vim.api
local keys = require('stenocode.keys')

local namespace = api.nvim_create_namespace('stenocode.offers')
local choices_namespace = api.nvim_create_namespace('stenocode.choices')
local shown -- The offer, with its `server` and the line around the cursor for which it was made.
local asked -- That line, for the latest request.

local function is_inserting()
  return vim.startswith(api.nvim_get_mode().mode, 'i')
end

local function is_within(typed, text)
  local at = 0
  for key in typed:lower():gmatch('%S') do
    at = at and text:lower():find(key, at + 1, true)
  end
  return at
end

--- What is left to insert of a suggestion that is being typed through, or all of a preview. Nothing if it does not fit.
local function rest()
  local now = keys.here()
  if not shown or shown.buffer ~= now.buffer or shown.row ~= now.row or shown.tail ~= now.tail then
    return nil
  end
  if shown.isPreview then
    local added = vim.startswith(now.head, shown.head) and now.head:sub(#shown.head + 1)
    -- It stays until the next answer, for a few more letters that it has.
    return added and (added == '' or added:match('^[%w_][%w_]?[%w_]?$') and is_within(now.head, shown.text)) and shown.text or nil
  end
  local whole = shown.head .. shown.text
  return #now.head >= #shown.head and #whole > #now.head and vim.startswith(whole, now.head) and whole:sub(#now.head + 1) or nil
end

local function preview_chunks(text)
  local chunks, at = { { '  → ', 'StenocodePreview' } }, #text:match('^%s*')
  for _, doubt in ipairs(shown.doubts) do
    local first, last = unpack(vim.tbl_map(function(units)
      return vim.str_byteindex(text, shown.server.offset_encoding, units, false)
    end, doubt))
    if first >= at then
      vim.list_extend(chunks, { { text:sub(at + 1, first), 'StenocodePreview' }, { text:sub(first + 1, last), { 'StenocodePreview', 'DiagnosticUnderlineInfo' } } })
      at = last
    end
  end
  return vim.list_extend(chunks, { { text:sub(at + 1), 'StenocodePreview' } })
end

local function draw()
  local text = is_inserting() and rest()
  if shown and api.nvim_buf_is_valid(shown.buffer) then
    api.nvim_buf_clear_namespace(shown.buffer, namespace, 0, -1)
  end
  if not text then
    shown = nil
  elseif shown.isPreview then
    local chunks, window = preview_chunks(text), vim.fn.getwininfo(api.nvim_get_current_win())[1]
    local fits = vim.fn.virtcol('$') + vim.fn.strdisplaywidth(vim.trim(text)) + 5 <= window.width - window.textoff
    local below = { { (' '):rep(vim.fn.indent('.') - 4) }, unpack(chunks) }
    api.nvim_buf_set_extmark(0, namespace, shown.row - 1, 0, fits and { virt_text = chunks } or { virt_lines = { below } })
  else
    local lines = vim.tbl_map(function(line)
      return { { line, 'StenocodeSuggestion' } }
    end, vim.split(text, '\n'))
    local mark = { virt_text = table.remove(lines, 1), virt_text_pos = 'inline', virt_lines = lines, hl_mode = 'combine' }
    api.nvim_buf_set_extmark(0, namespace, shown.row - 1, #keys.here().head, mark)
  end
end

function M.hide()
  if shown then
    shown.row = nil
    draw()
  end
  asked = nil
end

--- After a key or a move in Insert mode. Only typing is answered: a move just lets the server read ahead.
function M.update(server, has_typed)
  local origin = keys.here()
  draw()
  if not server or not is_inserting() or vim.deep_equal(origin, asked) then
    return
  end
  local params = vim.lsp.util.make_position_params(0, server.offset_encoding)
  if not has_typed then
    return server:notify('stenocode/cursor', params)
  end
  asked = origin
  server:request('stenocode/offer', params, function(_, offer)
    if asked == origin and vim.deep_equal(origin, keys.here()) then
      M.hide()
      asked, shown = origin, offer and vim.tbl_extend('force', offer, origin, { server = server })
      draw()
    end
  end, origin.buffer)
end

--- Take a preview, or what matches the pattern of a suggestion. Returns false if there is none.
function M.accept(pattern)
  local text, offer = rest(), shown
  if not text then
    return false
  end
  if offer.isPreview then
    vim.go.undolevels = vim.go.undolevels -- One undo brings back what was typed.
    api.nvim_buf_set_text(0, offer.row - 1, 0, offer.row - 1, #keys.here().head, { text })
    api.nvim_win_set_cursor(0, { offer.row, #text })
  else
    local taken = vim.fn.matchstr(text, pattern)
    api.nvim_paste(taken, false, -1) -- Unlike other edits, a paste is repeated by `.`.
    if taken ~= text then
      shown = vim.tbl_extend('force', offer, keys.here(), { text = text:sub(#taken + 1) })
      draw()
      return true
    end
  end
  M.hide()
  offer.server:exec_cmd({ title = 'Accepted', command = 'stenocode.accepted', arguments = { offer.id } })
  M.update(offer.server, true)
  return true
end

--- Hide the visible offer. Returns false if there is none.
function M.dismiss()
  local server = rest() and shown.server
  if server then
    M.hide()
    asked = keys.here()
    server:notify('stenocode/dismissed', vim.empty_dict())
  end
  return server ~= nil
end

--- Beside the row, until the next key that changes or moves anything.
function M.show_choices(row, choices, chosen)
  local buffer, chunks, origin = api.nvim_get_current_buf(), {}, keys.here()
  for index, choice in ipairs(choices) do
    vim.list_extend(chunks, { { '  ' }, { choice, index == chosen + 1 and 'PmenuSel' or 'StenocodePreview' } })
  end
  M.hide()
  asked = origin
  api.nvim_buf_set_extmark(buffer, choices_namespace, row, 0, { id = 1, virt_text = chunks, virt_text_pos = 'eol' })
  api.nvim_create_autocmd({ 'CursorMovedI', 'CursorMoved', 'TextChangedI', 'InsertLeave' }, {
    group = api.nvim_create_augroup('stenocode.choices', {}),
    buffer = buffer,
    callback = function(event)
      if event.event == 'InsertLeave' or not vim.deep_equal(origin, keys.here()) then
        api.nvim_buf_clear_namespace(buffer, choices_namespace, 0, -1)
        return true
      end
    end,
  })
end

return M
