//! How far a run of steps has come, as the device keeps it.

use spelt::portable;

#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub step: u64,
    pub end: u64,
    pub scale: f64,
    pub growth: f64,
    pub is_stale: bool,
}

#[portable]
impl Clock {
    /// After a step, unless it has stopped.
    pub fn ticked(self, has_strayed: bool) -> Self {
        if self.has_stopped() {
            return self;
        }
        Self {
            step: self.step + 1,
            scale: (self.scale * self.growth).min(1.0),
            is_stale: has_strayed,
            ..self
        }
    }

    /// As a step of a pair finds it. It is kept only between pairs, which saves a launch.
    pub fn during(self, is_back: bool, first_has_strayed: u32) -> Self {
        if is_back { self.ticked(first_has_strayed != 0) } else { self }
    }

    pub fn has_stopped(self) -> bool {
        self.is_stale | (self.step == self.end)
    }
}
