-- Insert-mode keys that give way to the user's own mapping when they have nothing to do.
local M = {}

local api = vim.api
local DESCRIPTION = 'Stenocode: '
local unbound = {} -- Functions that bind a key again.

--- Put keys before those that were typed ahead.
function M.feed(keys, mode)
  api.nvim_feedkeys(vim.keycode(keys), mode or 'in', false)
end

--- The line around the cursor.
function M.here()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  local line = api.nvim_get_current_line()
  return { buffer = api.nvim_get_current_buf(), row = row, head = line:sub(1, column), tail = line:sub(column + 1) }
end

function M.rebind()
  while #unbound > 0 do
    table.remove(unbound)()
  end
end

--- `action` returns whether it has used the key.
function M.bind(buffer, key, name, action)
  local own = api.nvim_buf_call(buffer, function()
    return vim.fn.maparg(key, 'i', false, true)
  end)
  if vim.startswith(own.desc or '', DESCRIPTION) then
    return
  end
  local function map()
    if not api.nvim_buf_is_valid(buffer) then
      return
    end
    vim.keymap.set('i', key, function()
      if action() then
        return
      end
      -- With this mapping out of the way, Neovim finds the user's, of whatever kind, or the key's usual meaning.
      vim.keymap.del('i', key, { buffer = buffer })
      if own.buffer == 1 then
        vim.fn.mapset(own)
      end
      -- Unmapped, Ctrl+L would put a form feed in the file, and Alt with a key would leave Insert mode.
      if vim.fn.maparg(key, 'i') == '' and (key:lower() == '<c-l>' or key:lower():match('^<[ma]%-')) then
        return map()
      end
      table.insert(unbound, map)
      M.feed("<Cmd>lua require('stenocode.keys').rebind()<CR>")
      M.feed(key, 'im')
      -- An error in that mapping discards the keys after it.
      api.nvim_create_autocmd('SafeState', { once = true, callback = M.rebind })
    end, { buffer = buffer, desc = DESCRIPTION .. name })
  end
  map()
end

return M
