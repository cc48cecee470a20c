"""The visual discrimination task of Gauci and Stanley (2007): point at the centre of the larger of two boxes."""
