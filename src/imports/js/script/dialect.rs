//! The kinds of script, which differ in what a `<` or a brace may start.

keyword! {
    /// JavaScript is read with JSX. `Braces` is one expression in markup, with the braces around it.
    Dialect { TypeScript = "ts", Tsx = "tsx", JavaScript = "js", Braces = "braces" }
}

impl Dialect {
    pub fn may_hold_jsx(self) -> bool {
        self != Self::TypeScript
    }
}
