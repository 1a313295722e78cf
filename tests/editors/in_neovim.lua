-- Edits vignette.s in Neovim. Its columns are bytes, so they show whether positions were converted.

local function await(what, condition)
  assert(vim.wait(120000, condition, 20), "gave up waiting for " .. what)
end

local function text_of(line)
  return vim.api.nvim_buf_get_lines(0, line - 1, line, true)[1]
end

local function go_to(line, word)
  vim.api.nvim_win_set_cursor(0, { line, text_of(line):find(word, 1, true) - 1 })
end

vim.cmd.edit("vignette.s")
local buffer = vim.api.nvim_get_current_buf()
await("the hints", function() return #vim.lsp.inlay_hint.get({ bufnr = buffer }) > 0 end)
assert(vim.iter(vim.lsp.inlay_hint.get({ bufnr = buffer })):any(function(hint)
  return hint.inlay_hint.label:find("load: pixel")
end))

vim.api.nvim_buf_set_lines(0, 33, 33, true, { '        print   "é → 𝄞 %d", bytse' })
await("an error", function() return #vim.diagnostic.get(buffer) == 1 end)
local fault = vim.diagnostic.get(buffer)[1]
assert(text_of(fault.lnum + 1):sub(fault.col + 1, fault.end_col) == "bytse", vim.inspect(fault))
vim.cmd("34s/bytse/bytes/")
await("the error to go", function() return #vim.diagnostic.get(buffer) == 0 end)

go_to(34, "bytes")
vim.lsp.buf.rename("size")
await("the rename", function() return text_of(34) == '        print   "é → 𝄞 %d", size' end)
assert(text_of(26) == "        .sreg   size, from, to")

go_to(31, "find_ring")
vim.lsp.buf.definition()
await("the definition", function() return vim.fn.line(".") == 11 end)

go_to(32, "gather")
vim.lsp.buf.hover()
await("the hover", function() return vim.b[buffer].lsp_floating_preview end)
local hover = vim.api.nvim_win_get_buf(vim.b[buffer].lsp_floating_preview)
assert(table.concat(vim.api.nvim_buf_get_lines(hover, 0, -1, true)):find("Cycles"))

vim.lsp.buf.document_symbol()
await("the outline", function() return #vim.fn.getloclist(0) > 5 end)

local status
local client = vim.lsp.get_clients()[1]
table.insert(client._on_exit_cbs, function(code) status = code end)
client:stop()
await("the server's end", function() return status end)
assert(status == 0)
io.stdout:write("passed")
