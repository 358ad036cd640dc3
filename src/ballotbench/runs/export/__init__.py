"""Writing runs to a folder that a reviewer can be sent, and verifying such a folder."""
