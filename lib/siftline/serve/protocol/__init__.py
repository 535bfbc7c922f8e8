"""What a client sees: the tools' arguments and descriptions, and the server over stdio and HTTP."""
