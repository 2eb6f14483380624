//! The build driver, test runner and cross-checker.
