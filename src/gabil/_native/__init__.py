"""The compiled core. Private: its bit layout and its signatures may change in any release."""
