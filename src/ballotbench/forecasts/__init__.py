"""The type that our backtests and publishers' files both become, and the seats that it implies."""
