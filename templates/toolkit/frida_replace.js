      retval.replace(ptr("{{value}}"));
      console.log("    replaced with {{value}}");
