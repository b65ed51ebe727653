"""The same claims, judged by reverify and by the Python tool."""
