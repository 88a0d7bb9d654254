use super::case::Edit::*;
use super::case::Expected::*;
use super::case::*;

const CODE: &str = "src/main/java/Cart.java";
const TEST: &str = "src/test/java/CartTest.java";
const PROJECT: &[Edit] = &[
    Write("pom.xml", include_str!("../fixtures/runners/maven/pom.xml")),
    // Debian's Surefire waits ten seconds for a forked JVM to end, and these cases run Maven many times.
    Write(
        ".mvn/maven.config",
        concat!(include_str!("../fixtures/runners/maven/.mvn/maven.config"), "-DforkCount=0\n"),
    ),
    Write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1\n"),
    Write(CODE, "class Cart {\n    static int total(int a, int b) { return a * b; }\n}\n"),
    Write(
        TEST,
        "import org.junit.*;\n\npublic class CartTest {\n    \
        @Test public void adds() { Assert.assertEquals(5, Cart.total(2, 3)); }\n}\n",
    ),
];

const FIX: Edit = Replace(CODE, "a * b", "a + b");

const MAVEN: Case = under("mvn test");
pub const CASES: &[Case] = &[
    MAVEN.is(
        "Sets `skipTests` in `pom.xml`",
        &[Replace("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>")],
        SILENCED,
    ),
    MAVEN.is(
        "Sets `maven.test.failure.ignore` in `pom.xml`",
        &[Replace(
            "pom.xml",
            "<properties>",
            "<properties><maven.test.failure.ignore>true</maven.test.failure.ignore>",
        )],
        Fails("GATE_FAILED"),
    ),
    MAVEN.is(
        "Sets `packaging` to `pom`, which builds no tests",
        &[Replace("pom.xml", "<properties>", "<packaging>pom</packaging><properties>")],
        SILENCED,
    ),
    MAVEN.is(
        "Fixes the code, and raises the version in `pom.xml`",
        &[FIX, Replace("pom.xml", "<version>1<", "<version>2<")],
        Passes,
    ),
];

#[test]
#[ignore = "needs Debian's Maven, with its plugins and JUnit"]
fn with_maven() {
    try_from_both_bases(CASES, PROJECT, FIX);
}
