"""Model families behind one interface: each can be cut to a depth."""
