-- Edits invoice.fsm through Neovim's own client. Any failed assertion ends Neovim with status 1.
local function drive()
  local published
  local id = vim.lsp.start_client({
    cmd = { vim.env.FROMSET, "lsp" },
    flags = { debounce_text_changes = 0 },
    handlers = { ["textDocument/publishDiagnostics"] = function(_, result) published = result.diagnostics end },
  })
  vim.lsp.buf_attach_client(0, id)

  local function diagnostics_after(edit)
    published = nil
    edit()
    assert(vim.wait(60000, function() return published ~= nil end), "no diagnostics came")
    return published
  end
  local function replace(old, new)
    return diagnostics_after(function() vim.cmd("%s#" .. old .. "#" .. new .. "#") end)
  end
  local function ask(method, pattern, extra)
    assert(vim.fn.search(pattern, "cw") > 0, pattern)
    local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, "utf-16"), extra or {})
    local answer = vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000)[id]
    return assert(answer.result, vim.inspect(answer))
  end
  local function with_code(code, diagnostics)
    return vim.tbl_filter(function(it) return it.code == code end, diagnostics)[1]
  end
  local function apply(edit)
    return diagnostics_after(function() vim.lsp.util.apply_workspace_edit(edit, "utf-16") end)
  end

  assert(not with_code("syntax", diagnostics_after(function() end)))

  local hover = ask("hover", [[on \zsPaid]]).contents.value
  assert(hover:find("| Paid | Draft | retry | derived |", 1, true), hover)

  local diverges = with_code("diverges", replace("on Created", "on Paid from Draft ignore; on Created"))
  assert(diverges.message:find("delivered:"), "the counterexample is shown")
  replace("on Paid from Draft ignore; ", "")

  -- The crab is two UTF-16 units, and stands before everything that is edited on its line.
  local unknown = with_code("unknown_name", replace("on Voided from Open", "/* 🦀 é */ on Voided from Opne"))
  local fixes = ask("codeAction", "Opne", { range = unknown.range, context = { diagnostics = { unknown } } })
  assert(fixes[1].title == "Change to `Open`", fixes[1].title)
  assert(not with_code("unknown_name", apply(fixes[1].edit)))

  local use = [[Voided from Open | \zsUncollectible]]
  local line = ask("definition", use)[1].range.start.line
  assert(vim.fn.getline(line + 1):find("state Draft"))
  assert(#ask("references", use, { context = { includeDeclaration = false } }) == 3)
  assert(#ask("completion", use) == 6)
  apply(ask("rename", use, { newName = "Überfällig" }))

  replace("    on Created from", "on    Created from")
  local edits = ask("formatting", "machine", { options = { tabSize = 4, insertSpaces = true } })
  vim.lsp.util.apply_text_edits(edits, vim.api.nvim_get_current_buf(), "utf-16")
  vim.cmd("write")
end

local ok, problem = xpcall(drive, debug.traceback)
if not ok then io.stderr:write(problem .. "\n") end
vim.cmd(ok and "qall!" or "cquit")
