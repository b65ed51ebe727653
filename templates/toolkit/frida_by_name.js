  // Frida 17 replaced Module.findExportByName(null, name).
  const findAnywhere = (name) =>
    Module.findGlobalExportByName ? Module.findGlobalExportByName(name) : Module.findExportByName(null, name);
  const target = owner === null ? findAnywhere(symbol) : owner.findExportByName(symbol);
