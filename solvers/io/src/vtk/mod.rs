//! VTK's XML files, which ParaView and VisIt open.
//!
//! ```
//! use spelt_io::vtk::{CellType, Dataset, Series};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let mut series = Series::new(folder.path().join("flow.pvd"));
//! Dataset::cells(&corners, CellType::TRIANGLE, 3, &[0, 1, 2])
//!     .point_data("velocity", &[[1.0f32, 0.0, 0.0]; 3])
//!     .cell_data("depth", &[0.25])
//!     .save(&folder.path().join("flow_0.vtu"))?;
//! series.add(0.0, "flow_0.vtu")?;
//! # Ok::<(), spelt_io::Error>(())
//! ```

mod array;
mod series;

use std::io::{self, Write};
use std::path::Path;

pub use self::array::Datum;
use self::array::{Array, escaped};
pub use self::series::Series;
use crate::{Error, Result, write_atomically};

/// VTK's number for a kind of cell. Any of them may be used, not only those named here.
///
/// Files have version 1.0, so a Lagrange hexahedron takes the node order from before VTK 9.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellType(pub u8);

#[allow(missing_docs, reason = "the names are VTK's")]
impl CellType {
    pub const LINE: Self = Self(3);
    pub const TRIANGLE: Self = Self(5);
    pub const QUAD: Self = Self(9);
    pub const TETRA: Self = Self(10);
    pub const HEXAHEDRON: Self = Self(12);
    pub const LAGRANGE_QUADRILATERAL: Self = Self(70);
    pub const LAGRANGE_HEXAHEDRON: Self = Self(72);
}

/// A geometry and the fields on it. It borrows its numbers, and writes them exactly.
pub struct Dataset<'a> {
    shape: Shape<'a>,
    point_data: Vec<Array<'a>>,
    cell_data: Vec<Array<'a>>,
}

enum Shape<'a> {
    Cells { points: &'a [[f64; 3]], cells: Vec<(CellType, usize)>, connectivity: &'a [u32] },
    Points(&'a [[f64; 3]]),
    Image { points: [usize; 3], origin: [f64; 3], spacing: [f64; 3] },
}

impl<'a> Dataset<'a> {
    /// A mesh of one kind of cell, each with the next `nodes` entries of `connectivity`: `.vtu`.
    pub fn cells(
        points: &'a [[f64; 3]],
        kind: CellType,
        nodes: usize,
        connectivity: &'a [u32],
    ) -> Self {
        let count = connectivity.len().checked_div(nodes).unwrap_or(0);
        Self::mixed_cells(points, vec![(kind, nodes); count], connectivity)
    }

    /// A mesh in which each cell has its own kind and number of nodes: `.vtu`.
    pub fn mixed_cells(
        points: &'a [[f64; 3]],
        cells: Vec<(CellType, usize)>,
        connectivity: &'a [u32],
    ) -> Self {
        Self::of(Shape::Cells { points, cells, connectivity })
    }

    /// Particles, each a vertex cell so that it shows without a filter: `.vtp`.
    pub fn points(points: &'a [[f64; 3]]) -> Self {
        Self::of(Shape::Points(points))
    }

    /// A regular grid with so many points on each axis, x running fastest: `.vti`.
    pub fn image(points: [usize; 3], origin: [f64; 3], spacing: [f64; 3]) -> Self {
        Self::of(Shape::Image { points, origin, spacing })
    }

    fn of(shape: Shape<'a>) -> Self {
        Self { shape, point_data: Vec::new(), cell_data: Vec::new() }
    }

    /// Adds a field with a value for each point.
    pub fn point_data(mut self, name: &str, values: &'a [impl Datum]) -> Self {
        self.point_data.push(Array::new(name, values.iter().copied()));
        self
    }

    /// Adds a field with a value for each cell.
    pub fn cell_data(mut self, name: &str, values: &'a [impl Datum]) -> Self {
        self.cell_data.push(Array::new(name, values.iter().copied()));
        self
    }

    /// Writes it to `path` atomically, unless its arrays do not fit each other.
    pub fn save(self, path: &Path) -> Result<()> {
        self.check().map_err(|cause| Error::file(path, cause))?;
        write_atomically(path, |out| self.write(out))
    }

    /// The numbers of points and of cells.
    fn counts(&self) -> (usize, usize) {
        match &self.shape {
            Shape::Cells { points, cells, .. } => (points.len(), cells.len()),
            Shape::Points(points) => (points.len(), points.len()),
            Shape::Image { points, .. } => {
                (points.iter().product(), points.iter().map(|&n| n.max(2) - 1).product())
            }
        }
    }

    fn check(&self) -> Result<(), String> {
        let (points, cells) = self.counts();
        for (arrays, count) in [(&self.point_data, points), (&self.cell_data, cells)] {
            if let Some(Array { name, len, .. }) = arrays.iter().find(|array| array.len != count) {
                return Err(format!("the field {name:?} has {len} values, but needs {count}"));
            }
        }
        if let Shape::Cells { cells, connectivity, .. } = &self.shape {
            let nodes: usize = cells.iter().map(|cell| cell.1).sum();
            if nodes != connectivity.len() {
                return Err(format!("the cells need {nodes} nodes, not {}", connectivity.len()));
            }
            if let Some(node) = connectivity.iter().find(|&&node| node as usize >= points) {
                return Err(format!("a cell names point {node}, but there are {points} points"));
            }
        }
        Ok(())
    }

    fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let (point_count, cell_count) = self.counts();
        let positions = |points: &'a [[f64; 3]]| {
            ("Points", vec![Array::new("Position", points.iter().copied())])
        };
        let (kind, attributes, piece, geometry) = match self.shape {
            Shape::Cells { points, cells, connectivity } => {
                let types: Vec<_> = cells.iter().map(|cell| cell.0.0).collect();
                let mut end = 0;
                let ends = cells.into_iter().map(move |(_, nodes)| {
                    end += nodes as i64;
                    end
                });
                let arrays = vec![
                    Array::new("connectivity", connectivity.iter().map(|&node| i64::from(node))),
                    Array::new("offsets", ends),
                    Array::new("types", types.into_iter()),
                ];
                let piece =
                    format!(r#"NumberOfPoints="{point_count}" NumberOfCells="{cell_count}""#);
                let geometry = vec![positions(points), ("Cells", arrays)];
                ("UnstructuredGrid", String::new(), piece, geometry)
            }
            Shape::Points(points) => {
                let counting = |name, from| {
                    Array::new(name, (from..from + point_count).map(|index| index as i64))
                };
                let arrays = vec![counting("connectivity", 0), counting("offsets", 1)];
                let piece =
                    format!(r#"NumberOfPoints="{point_count}" NumberOfVerts="{cell_count}""#);
                ("PolyData", String::new(), piece, vec![positions(points), ("Verts", arrays)])
            }
            Shape::Image { points, origin, spacing } => {
                let extent = points.map(|n| format!("0 {}", n as i64 - 1)).join(" ");
                let [origin, spacing] =
                    [origin, spacing].map(|vector| vector.map(|x| format!("{x:?}")).join(" "));
                let attributes =
                    format!(r#" WholeExtent="{extent}" Origin="{origin}" Spacing="{spacing}""#);
                ("ImageData", attributes, format!(r#"Extent="{extent}""#), Vec::new())
            }
        };
        open(out, kind)?;
        writeln!(out, "<{kind}{attributes}>\n<Piece {piece}>")?;
        let fields = [("PointData", self.point_data), ("CellData", self.cell_data)];
        for (section, arrays) in fields.into_iter().chain(geometry) {
            // A viewer starts by colouring with this one.
            let shown = arrays.iter().find(|a| a.components == 1 && section.ends_with("Data"));
            let shown = shown.map(|array| format!(r#" Scalars="{}""#, escaped(&array.name)));
            writeln!(out, "<{section}{}>", shown.unwrap_or_default())?;
            arrays.into_iter().try_for_each(|array| array.write(out))?;
            writeln!(out, "</{section}>")?;
        }
        writeln!(out, "</Piece>\n</{kind}>\n</VTKFile>")
    }
}

fn open(out: &mut dyn Write, kind: &str) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0"?>"#)?;
    writeln!(
        out,
        r#"<VTKFile type="{kind}" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#
    )
}
