-- Asking the server of the current buffer, and what it has said of each.
local M = { TIMEOUT_MS = 30000, statuses = {} } -- By document URI.

function M.client()
  return vim.lsp.get_clients({ name = 'stenocode', bufnr = 0 })[1]
end

function M.is_on()
  return (M.statuses[vim.uri_from_bufnr(0)] or {}).isOn ~= false
end

--- Nothing if the server is not running, or gives no answer.
function M.ask(method, extra)
  local server = M.client()
  local params = server and vim.lsp.util.make_position_params(0, server.offset_encoding)
  if method == 'workspace/executeCommand' then
    params = { command = extra, arguments = { params } }
  elseif server then
    params = vim.tbl_extend('force', params, extra or {})
  end
  local response = server and server:request_sync(method, params, M.TIMEOUT_MS, 0)
  if server and (not response or response.err) then
    vim.notify(response and response.err.message or 'Stenocode has not answered, and left the line as it is.', vim.log.levels.WARN)
  end
  return response and response.result
end

return M
