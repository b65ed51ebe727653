  const target = owner === null ? ptr(symbol) : owner.base.add(ptr(symbol));
