//! Vectors of two, three and four numbers.

use spelt::{Number, Real, portable};

macro_rules! vector {
    ($(#[$doc:meta])* $name:ident $len:literal: x $($field:ident $axis:literal)*) => {
        $(#[$doc])*
        #[portable]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[repr(C)]
        pub struct $name<T> {
            /// Component 0.
            pub x: T,
            $(#[doc = concat!("Component ", $axis, ".")] pub $field: T,)*
        }

        #[portable]
        impl<T: Copy> $name<T> {
            /// The vector with these components.
            pub const fn new(x: T, $($field: T),*) -> Self {
                Self { x, $($field),* }
            }

            /// `value` in every component.
            pub const fn splat(value: T) -> Self {
                Self { x: value, $($field: value),* }
            }

            /// `component(axis)` for each axis, in order.
            pub fn from_fn(mut component: impl FnMut(usize) -> T) -> Self {
                Self { x: component(0), $($field: component($axis)),* }
            }

            /// The vector with these components.
            pub fn from_array(components: [T; $len]) -> Self {
                Self::from_fn(|axis| components[axis])
            }

            /// The components, which can then be indexed by axis.
            pub fn to_array(self) -> [T; $len] {
                [self.x, $(self.$field),*]
            }

            /// `function` of each component.
            pub fn map<U>(self, mut function: impl FnMut(T) -> U) -> $name<U> {
                $name { x: function(self.x), $($field: function(self.$field)),* }
            }

            /// `function` of each component and the same one of `other`.
            pub fn zip_map<U: Copy, V>(
                self,
                other: $name<U>,
                mut function: impl FnMut(T, U) -> V,
            ) -> $name<V> {
                $name { x: function(self.x, other.x), $($field: function(self.$field, other.$field)),* }
            }
        }

        #[portable]
        impl<T: Number> $name<T> {
            /// All zeros.
            pub const ZERO: Self = Self::splat(T::ZERO);

            /// The sum of the components, from the first to the last.
            pub fn sum(self) -> T {
                self.x $(+ self.$field)*
            }

            /// The scalar product, with no fused operations.
            pub fn dot(self, other: Self) -> T {
                self.zip_map(other, |a, b| a * b).sum()
            }

            /// The square of the length.
            pub fn norm_squared(self) -> T {
                self.dot(self)
            }

            /// The lesser of each pair of components.
            pub fn min(self, other: Self) -> Self {
                self.zip_map(other, |a, b| a.min(b))
            }

            /// The greater of each pair of components.
            pub fn max(self, other: Self) -> Self {
                self.zip_map(other, |a, b| a.max(b))
            }

            /// The least component.
            pub fn min_component(self) -> T {
                self.x$(.min(self.$field))*
            }

            /// The greatest component.
            pub fn max_component(self) -> T {
                self.x$(.max(self.$field))*
            }

            /// `a` where `mask` holds and `b` elsewhere, with no branch.
            pub fn select(mask: T::Mask, a: Self, b: Self) -> Self {
                a.zip_map(b, |a, b| T::select(mask, a, b))
            }
        }

        #[portable]
        impl<T: Real> $name<T> {
            /// The length.
            pub fn norm(self) -> T {
                self.norm_squared().sqrt()
            }

            /// The vector of length 1 in this direction; NaN for the zero vector.
            pub fn normalized(self) -> Self {
                self * self.norm_squared().rsqrt()
            }

            /// The magnitude of each component.
            pub fn abs(self) -> Self {
                self.map(|a| a.abs())
            }

            /// `self * factor + addend`, each component rounded once.
            pub fn mul_add(self, factor: T, addend: Self) -> Self {
                self.zip_map(addend, |a, b| a.mul_add(factor, b))
            }
        }

        impl<T: Copy> From<[T; $len]> for $name<T> {
            fn from(components: [T; $len]) -> Self {
                Self::from_array(components)
            }
        }

        impl<T: Copy> From<$name<T>> for [T; $len] {
            fn from(vector: $name<T>) -> Self {
                vector.to_array()
            }
        }

        linear_operators!($name);
    };
}

vector! {
    /// A vector of two numbers or [`Lanes`](spelt::Lanes).
    ///
    /// ```
    /// use spelt_kernels::Vec2;
    ///
    /// assert_eq!((Vec2::new(1.0, 2.0) + Vec2::splat(2.0)).norm(), 5.0);
    /// ```
    Vec2 2: x y 1
}

vector! {
    /// A vector of three numbers or [`Lanes`](spelt::Lanes).
    ///
    /// ```
    /// use spelt::prelude::*;
    /// use spelt_kernels::Vec3;
    ///
    /// let space = ExecSpace::auto()?;
    /// let arms = View::from_slice(&space, "arms", &[Vec3::new(1.0, 0.0, 0.0); 10])?;
    /// let force = Vec3::new(0.0, 2.0, 0.0);
    /// let torque = parallel_reduce!(space, 0..arms.len(), Sum, |i| arms[i].cross(force))?;
    /// assert_eq!(torque, Vec3::new(0.0, 0.0, 20.0));
    /// # Ok::<(), spelt::Error>(())
    /// ```
    Vec3 3: x y 1 z 2
}

vector! {
    /// A vector of four numbers or [`Lanes`](spelt::Lanes). A GPU loads it in fewer instructions
    /// than a [`Vec3`], so it suits a position with a mass or a radius.
    ///
    /// ```
    /// use spelt_kernels::Vec3;
    ///
    /// let body = Vec3::new(1.0, 2.0, 3.0).extend(0.5);
    /// assert_eq!(body.xyz() * body.w, Vec3::new(0.5, 1.0, 1.5));
    /// ```
    Vec4 4: x y 1 z 2 w 3
}

#[portable]
impl<T: Number> Vec2<T> {
    /// The signed area of the parallelogram from `self` to `other`.
    pub fn cross(self, other: Self) -> T {
        self.x * other.y - self.y * other.x
    }

    /// The same components, then `z`.
    pub fn extend(self, z: T) -> Vec3<T> {
        Vec3::new(self.x, self.y, z)
    }
}

#[portable]
impl<T: Number> Vec3<T> {
    /// The vector product.
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The same components, then `w`.
    pub fn extend(self, w: T) -> Vec4<T> {
        Vec4::new(self.x, self.y, self.z, w)
    }

    /// The first two components.
    pub fn xy(self) -> Vec2<T> {
        Vec2::new(self.x, self.y)
    }
}

#[portable]
impl<T: Number> Vec4<T> {
    /// The first three components.
    pub fn xyz(self) -> Vec3<T> {
        Vec3::new(self.x, self.y, self.z)
    }
}
