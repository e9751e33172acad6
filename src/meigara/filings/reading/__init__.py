"""Reading the regulators' documents into passages. Nothing here touches the store."""
