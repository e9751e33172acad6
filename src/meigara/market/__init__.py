"""What every other package knows about a market: calendars, codes and table schemas."""
