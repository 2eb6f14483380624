//! The screen of rvkit's terminal debugger.
