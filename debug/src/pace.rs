//! Keeping a guest that a person is watching to the wall clock.

use std::time::Duration;

/// A guest that falls further behind than this does not hurry to catch up.
const MAX_LAG: Duration = Duration::from_millis(100);

/// Compares virtual time with the wall clock's, from when it is first asked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The last wall time and virtual time that were in step.
    in_step: Option<(Duration, Duration)>,
}

impl Pace {
    /// How far a guest whose time is `time` is ahead of a clock that says `wall`.
    pub fn lead(&mut self, wall: Duration, time: Duration) -> Duration {
        let (wall_then, time_then) = *self.in_step.get_or_insert((wall, time));
        let (wall, time) = (wall.saturating_sub(wall_then), time.saturating_sub(time_then));
        if wall > time + MAX_LAG {
            self.in_step = None;
        }
        time.saturating_sub(wall)
    }
}
