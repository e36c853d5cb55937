-- Posts the files named after "--" in turn, under the Content-Type named first. Prints JSON.
local prepared, sent = {}, 0

function init(args)
  for index = 2, #args do
    local file = assert(io.open(args[index], "rb"))
    prepared[index - 1] = wrk.format("POST", nil, { ["Content-Type"] = args[1] }, file:read("*a"))
    file:close()
  end
end

function request()
  sent = sent + 1
  return prepared[sent % #prepared + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered": %d, "refused": %d, "lost": %d, "seconds": %f, "median_ms": %f}',
    summary.requests - errors.status, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(50) / 1e3))
end
