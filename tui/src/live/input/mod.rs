//! Standard input for a guest that is being watched: whole lines, or each key as it is pressed.

use std::time::Duration;

cfg_select! {
    unix => {
        mod unix;
        pub(super) use self::unix::Input;
    }
    windows => {
        mod windows;
        pub(super) use self::windows::Input;
    }
}

/// How long a read waits before the run's limits are checked. A guest that polls keys never waits.
fn longest_wait(polls_keys: bool) -> Duration {
    Duration::from_millis(if polls_keys { 0 } else { 2 })
}
