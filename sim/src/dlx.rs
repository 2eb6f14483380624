//! A DLX emulator.
