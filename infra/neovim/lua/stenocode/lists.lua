-- Completion lists. Neovim's own handlers take any answer, even one for a line that has changed since.
local M = {}

local api = vim.api
local keys = require('stenocode.keys')

local LIST_TIMEOUT_MS = 30000
local listed = {} -- The latest list: its `server`, the line around the cursor, and whether it `is_awaited`.

--- Ctrl+X Ctrl+O puts the first word in as soon as there is a list, so the keys after it have to wait.
function M.omnifunc(...)
  keys.feed("<Cmd>lua require('stenocode.lists').wait_for_list()<CR>")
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
  local now = keys.here()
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
    if not handler or method ~= 'textDocument/completion' then
      return request(self, method, params, handler, buffer)
    end
    local origin, listing = keys.here(), vim.lsp.get_clients({ bufnr = 0, method = method })
    listed, origin.server, origin.is_awaited = origin, self, true
    self:notify('stenocode/beside', { textDocument = params.textDocument, isBeside = #listing > 1 })
    return request(self, method, params, function(...)
      origin.is_awaited = false
      handler(...)
    end, buffer)
  end
end

return M
