//! Formulas.

use spelt_fem::Expression;

use crate::assert_refused;

#[test]
fn formulas_follow_the_usual_rules() {
    for (text, expected) in [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("8 / 4 / 2 - 1 - 1", -1.0),
        ("-x^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-x * 4", 1.0),
        ("-x * -y", 6.0),
        ("1e-1 * 1E+1 + .5", 1.5),
        ("r", 7.0),
        ("1 + 9 * (x < y) + (z <= 5) + (z >= 6) + (x > 2)", 11.0),
        ("MAX(x, min(y, z)) + pow(2, 3) + abs(−1) + floor(1.5)", 13.0),
        ("sin(pi/6) + cos(0) + tan(pi/4) + ln(e) + log(exp(2)) + log10(100) + sqrt(9)", 10.5),
        (
            "(asin(1) + acos(0) + 4*atan(1) + atan2(0, -1)) / pi + cosh(1) - sinh(1) - 1/e + tanh(0)",
            3.0,
        ),
    ] {
        let found = text.parse::<Expression>().unwrap().at([2.0, 3.0, 6.0]);
        assert!((found - expected).abs() < 1e-14, "{text} is {found}");
    }
}

#[test]
fn bad_formulas_are_refused() {
    for (text, expected) in [
        ("", "expected a number"),
        ("2x", "a product needs a *"),
        ("1,5", "expected an operator"),
        ("t + 1", "`t` is unknown"),
        ("min(1)", "expected `,`"),
        ("sin x", "expected `(`"),
        (&"(".repeat(5000), "nested over 100 deep"),
        (&"-".repeat(5000), "nested over 100 deep"),
        (&"1+(".repeat(30), "wait for each other"),
        (&"1+".repeat(9000), "longer than the limit"),
    ] {
        assert_refused(text.parse::<Expression>(), expected);
    }
}
