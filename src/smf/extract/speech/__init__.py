"""Long spoken meetings, where wording alone says little and a small trained model picks the turns."""
