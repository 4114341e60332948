// Records the calls of a Node process that is run with --require. record.py describes the output.
// It loads CommonJS files from copies in which each function begins by calling __noteCall.
const fs = require('fs');
const Module = require('module');

const probed = JSON.parse(fs.readFileSync(process.env.CALLS_PROBED, 'utf8'));
const seen = new Set();

const compile = Module.prototype._compile;
Module.prototype._compile = function (text, file, ...rest) {
  return compile.call(this, probed[file] ?? text, file, ...rest);
};

Object.defineProperty(globalThis, '__noteCall', {
  value(line, name) {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 4 });
    const [, own, caller] = new Error().stack.filter((frame) => frame.getFileName());
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    seen.add([own.getFileName(), line, name, caller?.getFileName(), caller?.getLineNumber() ?? 0].join('\t') + '\n');
  },
});

process.on('exit', () => fs.appendFileSync(process.env.CALLS_OUTPUT, [...seen].join('')));
