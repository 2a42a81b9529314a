//! The squares that a quadtree can consist of, and their Morton keys.

use spelt::prelude::*;

use crate::Point;
use crate::plane::{Frame, squared};

/// Coordinates of squares, and those of their neighbours, fit 32 bits.
const DEEPEST: u32 = 31;

/// One of the 4^level squares of a level.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Square {
    pub level: u32,
    pub x: u32,
    pub y: u32,
}

#[portable]
impl Square {
    /// Which quarter of its parent its ancestor at `level` is.
    pub fn quarter_at(self, level: u32) -> u32 {
        let shift = self.level - level;
        (self.x >> shift & 1) | (self.y >> shift & 1) << 1
    }

    pub fn ancestor(self, level: u32) -> Self {
        Self { level, x: self.x >> (self.level - level), y: self.y >> (self.level - level) }
    }

    /// The square so many places further on, if that is within the root.
    pub fn moved(self, right: i32, up: i32) -> Option<Self> {
        let (x, y) = (self.x + right as u32, self.y + up as u32);
        if (x | y) >> self.level == 0 { Some(Self { level: self.level, x, y }) } else { None }
    }

    /// Whether it is, or touches, `other`, which is no smaller.
    pub fn touches(self, other: Self) -> bool {
        let shift = self.level - other.level;
        let meets = |own: u32, other: u32| own + 1 >= other << shift && own <= (other + 1) << shift;
        meets(self.x, other.x) && meets(self.y, other.y)
    }

    /// Whether it overlaps the box between two of the finest squares.
    pub fn meets(self, [lower, upper]: [Self; 2]) -> bool {
        let (lower, upper) = (lower.ancestor(self.level), upper.ancestor(self.level));
        (lower.x <= self.x) & (self.x <= upper.x) & (lower.y <= self.y) & (self.y <= upper.y)
    }

    /// Two bits for each level, from the top of the word.
    pub fn key(self) -> u64 {
        (spread(self.x) | spread(self.y) << 1) << (64 - 2 * self.level)
    }
}

/// The bits, with a zero above each.
#[portable]
fn spread(bits: u32) -> u64 {
    let mut word = bits as u64;
    word = (word | word << 16) & 0x0000_ffff_0000_ffff;
    word = (word | word << 8) & 0x00ff_00ff_00ff_00ff;
    word = (word | word << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    word = (word | word << 2) & 0x3333_3333_3333_3333;
    (word | word << 1) & 0x5555_5555_5555_5555
}

#[portable]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The root square, and how finely it may be cut.
#[portable]
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    corner: Point,
    side: f64,
    inverse_side: f64,
    pub depth: u32,
}

impl Grid {
    /// A grid over `frame`, whose squares below the first level have at least the side `least`.
    pub fn covering(frame: Frame, least: f64) -> Self {
        let (Frame { lower, upper }, size) = (frame, frame.size());
        let far = [lower.re, lower.im, upper.re, upper.im].map(f64::abs).into_iter();
        let far = far.fold(0.0, f64::max);
        let extent = size.re.max(size.im).max(far * power_of_two(-40)).max(1e-100);
        // With corner and side of few digits the centres are exact, as the translations presume.
        let unit = power_of_two(libm::ilogb(extent) - 7);
        let side = ((extent / unit).ceil() + 2.0) * unit;
        let exact = 50 - libm::ilogb((far + side) / unit);
        let wide = if least > 0.0 { libm::ilogb(side / least) } else { i32::MAX };
        let depth = exact.min(wide).clamp(1, DEEPEST as i32) as u32;
        let corner = lower.map(|x| (x / unit).floor() * unit);
        Self { corner, side, inverse_side: 1.0 / side, depth }
    }
}

#[portable]
impl Grid {
    pub fn side(self, level: u32) -> f64 {
        self.side * power_of_two(-(level as i32))
    }

    /// 1 / side.
    pub fn scale(self, level: u32) -> f64 {
        self.inverse_side * power_of_two(level as i32)
    }

    pub fn centre(self, square: Square) -> Point {
        self.corner
            + Point::new(square.x as f64 + 0.5, square.y as f64 + 0.5) * self.side(square.level)
    }

    /// `point`, in units of the square's side from its centre.
    pub fn inner(self, square: Square, point: Point) -> Point {
        (point - self.centre(square)) * self.scale(square.level)
    }

    /// The finest square that holds `point`, or else is nearest to it.
    pub fn square_of(self, point: Point) -> Square {
        let (place, last) = ((point - self.corner) * self.scale(self.depth), (1 << self.depth) - 1);
        Square { level: self.depth, x: (place.re as u32).min(last), y: (place.im as u32).min(last) }
    }

    /// The finest squares at the corners of `frame`. Those of an empty one meet nothing below the root.
    pub fn span(self, frame: Frame) -> [Square; 2] {
        [self.square_of(frame.lower), self.square_of(frame.upper)]
    }

    /// How far `point` is outside the square along each axis; negative if it is not.
    fn outside(self, square: Square, point: Point) -> Point {
        let half = 0.5 * self.side(square.level);
        (point - self.centre(square)).map(|x| x.abs() - half)
    }

    /// The square of the distance from `point`.
    pub fn gap(self, square: Square, point: Point) -> f64 {
        squared(self.outside(square, point).map(|x| if x > 0.0 { x } else { 0.0 }))
    }

    /// How far round `point`, which is in the square, that and its eight neighbours hold everything.
    pub fn margin(self, square: Square, point: Point) -> f64 {
        let outside = self.outside(square, point);
        let most = if outside.re > outside.im { outside.re } else { outside.im };
        if square.level == 1 { f64::INFINITY } else { self.side(square.level) - most }
    }
}
