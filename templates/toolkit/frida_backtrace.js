      for (const frame of Thread.backtrace(this.context, Backtracer.ACCURATE)) {
        console.log("    from " + DebugSymbol.fromAddress(frame));
      }
