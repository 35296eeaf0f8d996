-- Suggestions and completion lists. Neovim's own handlers take any answer, even one for a line that has changed since.
local M = {}

local api = vim.api
local inline = vim.lsp.inline_completion
local keys = require('stenocode.keys')

local LIST_TIMEOUT_MS = 30000
local shown = {} -- By buffer: the latest suggestion, and the line around the cursor for which it was made.
local listed = {} -- The latest list: its `server`, the line around the cursor, and whether it `is_awaited`.

local function here()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  local line = api.nvim_get_current_line()
  return { row = row, head = line:sub(1, column), tail = line:sub(column + 1) }
end

local function visible_text()
  local namespace = api.nvim_create_namespace('nvim.lsp.inline_completion')
  local mark = api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })[1]
  return mark and mark[4].virt_text[1][1] or ''
end

--- Take what matches the pattern of the visible suggestion. Returns false if there is none.
function M.accept(pattern)
  local offer, now, visible = shown[api.nvim_get_current_buf()], here(), visible_text()
  if visible == '' then
    return false
  end
  if not (offer and vim.endswith(offer.item.insertText, visible)) then
    return inline.get() -- Another server's.
  end
  -- Neovim keeps showing a suggestion while the next is on its way, and would insert it where it was made.
  local whole = offer.head .. offer.item.insertText
  local rest = whole:sub(#now.head + 1)
  if offer.row ~= now.row or offer.tail ~= now.tail or #now.head < #offer.head or now.head .. rest ~= whole or rest == '' then
    return false
  end
  local text = vim.fn.matchstr(rest, pattern)
  api.nvim_paste(text, false, -1) -- Unlike other edits, a paste is repeated by `.`.
  if text == rest then
    offer.server:exec_cmd(offer.item.command)
  end
  return true
end

--- Hide the visible suggestion. Returns false if there is none.
function M.dismiss()
  local offer = shown[api.nvim_get_current_buf()]
  return visible_text() ~= ''
    and inline.get({
      on_accept = function()
        if offer then
          offer.server:notify('stenocode/dismissed', vim.empty_dict())
        end
      end,
    })
end

--- Ctrl+X Ctrl+O puts the first word in as soon as there is a list, so the keys after it have to wait.
function M.omnifunc(...)
  keys.feed("<Cmd>lua require('stenocode.offers').wait_for_list()<CR>")
  return vim.lsp.omnifunc(...)
end

function M.wait_for_list()
  vim.wait(LIST_TIMEOUT_MS, function()
    return not listed.is_awaited
  end, 1)
end

--- Neovim inserts a word without the part of its range that is after the cursor.
function M.remove_tail()
  local item = vim.tbl_get(vim.v.completed_item, 'user_data', 'nvim', 'lsp') or {}
  local range = listed.server and item.client_id == listed.server.id and item.completion_item.textEdit.range
  local now = here()
  if range and now.row == listed.row and now.tail == listed.tail then
    local last = vim.str_byteindex(listed.head .. listed.tail, listed.server.offset_encoding, range['end'].character, false)
    if last > #listed.head then
      api.nvim_buf_set_text(0, now.row - 1, #now.head, now.row - 1, #now.head + last - #listed.head, {})
    end
  end
end

function M.watch(server)
  local request = server.request
  function server:request(method, params, handler, buffer)
    local is_list = method == 'textDocument/completion'
    if not handler or not (is_list or method == 'textDocument/inlineCompletion') then
      return request(self, method, params, handler, buffer)
    end
    buffer = (buffer or 0) == 0 and api.nvim_get_current_buf() or buffer
    local tick, origin = vim.b[buffer].changedtick, here()
    origin.server = self
    if is_list then
      listed, origin.is_awaited = origin, true
    end
    return request(self, method, params, function(err, result, context)
      origin.is_awaited = false
      if is_list then
        handler(err, result, context)
      elseif api.nvim_buf_is_valid(buffer) then
        result = vim.b[buffer].changedtick == tick and result or {}
        origin.item = result[1]
        shown[buffer] = origin.item and origin
        handler(err, result, context)
      end
    end, buffer)
  end
end

return M
