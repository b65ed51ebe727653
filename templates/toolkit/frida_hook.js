// A Frida hook made by `reverify gen-hook`. Load it with: frida -l THIS_FILE TARGET
(function () {
  const symbol = {{symbol}};
  const moduleName = {{module}};
  const owner = moduleName === null ? null : Process.findModuleByName(moduleName);
  if (moduleName !== null && owner === null) {
    console.error("[!] module not loaded: " + moduleName);
    return;
  }
{{locate}}  if (target === null || target.isNull()) {
    console.error("[!] symbol not found: " + symbol);
    return;
  }
  console.log("[+] hooked " + symbol + " at " + target);

  Interceptor.attach(target, {
    onEnter(args) {
      console.log("[>] " + symbol);
      for (let i = 0; i < {{arguments}}; i++) {
        console.log("    args[" + i + "] = " + args[i] + " (" + args[i].toInt32() + ")");
      }
{{backtrace}}    },
    onLeave(retval) {
      console.log("[<] " + symbol + " returned " + retval);
{{replace}}    },
  });
})();
