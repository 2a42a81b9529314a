//! Reading Gmsh's files.

use spelt::ExecSpace;
use spelt_fem::formats::read_mesh;
use spelt_fem::{Mesh, Problem, Result};
use spelt_io::TextFile;

use crate::assert_refused;
use crate::reference::assert_close;

/// Two squares of the materials 1 and 2, the second clockwise. The left edge has the id 7, the right
/// one 8, and the one between them 9. Node 99 is unused.
const TWO_SQUARES: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Comments\nanything\n$EndComments\n\
$Nodes\n7\n10 0 0 0\n20 1 0 0\n30 2 0 0\n40 0 1 0\n50 1 1 0\n60 2 1 0\n99 5 5 0\n$EndNodes\n\
$Elements\n5\n1 1 2 7 1 10 40\n2 1 2 8 2 30 60\n3 1 2 9 3 20 50\n\
4 3 2 1 1 10 20 50 40\n5 3 1 2 20 50 60 30\n$EndElements\n";

fn read(text: &str) -> Result<Mesh> {
    read_mesh(&TextFile::from_bytes("mesh.msh", text.as_bytes()))
}

fn volume(mesh: &Mesh) -> f64 {
    Problem { degree: 2, ..Problem::default() }
        .solve_on(&ExecSpace::cpu().unwrap(), mesh)
        .unwrap()
        .measures
        .volume
}

#[test]
fn materials_and_boundary_ids_steer_the_solution() {
    let text = "f = 0\nneumann = 0\nprobes = [[1, 0.3], [2, 0.9], [3, 0]]\n[material.2]\na = 4\n\
                [boundary.7]\ndirichlet = 1\n[boundary.8]\nneumann = 2";
    let mesh = read(&format!("\u{feff}{}", TWO_SQUARES.replace('\n', " \r\n\r\n")))
        .unwrap()
        .refined(1)
        .unwrap();
    let solution =
        crate::problem(text).unwrap().solve_on(&ExecSpace::cpu().unwrap(), &mesh).unwrap();
    assert_close("between the materials", solution.probes[0].unwrap(), 3.0, 1e-11);
    assert_close("at the right", solution.probes[1].unwrap(), 3.5, 1e-11);
    assert_eq!(solution.probes[2], None);
    let indicators = crate::problem(text).unwrap().indicators(&solution);
    assert!(
        indicators.iter().all(|&indicator| indicator < 1e-9),
        "the flux does not jump: {indicators:?}"
    );
}

#[test]
fn quadratic_cells_bulge() {
    // The unit square with the middle of its top raised by 0.3, which adds two thirds of that.
    let square = "$NOD\n9\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n5 .5 0 0\n6 1 .5 0\n7 .5 1.3 0\n8 0 .5 0\n9 .5 .6 0\n$ENDNOD\n\
                  $ELM\n1\n1 10 0 1 9 1 2 3 4 5 6 7 8 9\n$ENDELM\n";
    assert_close("area", volume(&read(square).unwrap().refined(1).unwrap()), 1.2, 1e-13);

    // The unit cube in Gmsh's order, in halves, with the middle of its top raised likewise.
    let places = "000 200 220 020 002 202 222 022 100 010 001 210 201 120 221 021 102 012 212 122 110 101 011 211 121 112 111";
    let node = |(k, place): (usize, &str)| {
        let [x, y, z] = [0, 1, 2].map(|axis| f64::from(place.as_bytes()[axis] - b'0') / 2.0);
        format!("{k} {x} {y} {}\n", if place == "112" { 1.09 } else { z })
    };
    let nodes: String = places.split(' ').enumerate().map(node).collect();
    let list: String = (0..27).map(|k| format!(" {k}")).collect();
    let cube = format!("$NOD\n27\n{nodes}$ENDNOD\n$ELM\n1\n1 12 0 1 27{list}\n$ENDELM\n");
    assert_close("volume", volume(&read(&cube).unwrap()), 1.04, 1e-13);
}

#[test]
fn bad_meshes_name_their_line() {
    for (from, to, expected) in [
        ("2.2 0 8", "2.2 1 8", "mesh.msh:2: the file is binary"),
        ("20 50 60 30", "20 60 50 30", "mesh.msh:23: this cell is flat or folded"),
        ("20 50 60 30", "20 50 50 30", "mesh.msh:23: this cell has one vertex at two corners"),
        ("20 50 60 30", "20 50 61 30", "mesh.msh:23: there is no node 61"),
        ("5 3 1 2 20 50 60 30", "5 2 1 2 20 50 60", "mesh.msh:23: element type 2 is a triangle"),
        ("5 3 1 2 20 50 60 30", "5 4 1 2 20 50 60 99", "is a tetrahedron"),
        ("20 1 0 0", "20 1,0 0 0", "mesh.msh:10: expected a finite coordinate"),
        ("60 2 1 0", "60 2 1 1", "do not lie in a plane"),
        ("99 5", "10 5", "mesh.msh:15: an earlier node has this id"),
        ("$Nodes\n7", "$Nodes\n99999999999999", "mesh.msh:16: the section ends before"),
        ("$Nodes\n7", "$Nodes\n6", "mesh.msh:15: expected the end of $Nodes"),
    ] {
        assert_refused(read(&TWO_SQUARES.replace(from, to)), expected);
    }
}

#[test]
fn every_truncation_is_an_error() {
    let whole = include_str!("../data/fichera_v41.msh");
    for (text, step) in [(TWO_SQUARES, 1), (whole, 97)] {
        for end in (0..text.rfind("$End").unwrap()).step_by(step) {
            assert_refused(read(&text[..end]), "mesh.msh");
        }
    }
}

#[test]
fn a_piece_that_nothing_holds_is_refused() {
    let apart = TWO_SQUARES
        .replace("$Nodes\n7", "$Nodes\n9\n21 1 0 0\n51 1 1 0")
        .replace("20 50 60 30", "21 51 60 30");
    let text = "neumann = 0\n[boundary.7]\ndirichlet = 1\n";
    let solve = |text: &str| crate::problem(text)?.solve_on(&ExecSpace::cpu()?, &read(&apart)?);
    assert_refused(solve(text), "around [1.5000, 0.5000, 0.0000]");
    assert!(solve(&format!("{text}[material.2]\nc = 'x > 1.9'")).is_ok());
}
