package dev.deice.system.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.BackgroundProcess;
import dev.deice.harness.Command;
import dev.deice.harness.Postgres;
import dev.deice.harness.Project;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.Test;

/** One suite on every kind of catalog that allows maintenance. REST has a class of its own. */
class CatalogsIT extends CatalogTestBase {
  private final AgedTable table = agedTable();

  @Test
  void glue() {
    assertSuitePasses(table, table.name(), List.of(), () -> pointer(table.load()));
  }

  @Test
  void glueThroughAnAssumedRole() {
    List<String> options =
        List.of(
            "--property=client.assume-role.arn=arn:aws:iam::123456789012:role/lake",
            "--property=glue.endpoint=" + cloud.proxy().endpoint("assumed"));
    // MinIO knows no role's keys, so Glue has answered by the time that S3 refuses them.
    JsonNode report = cli.report(1, options, "probe", table.name());
    assertThat(cloud.proxy().calls())
        .anyMatch(made -> made.service().equals("sts"))
        .anyMatch(made -> made.caller().equals("assumed") && made.action().equals("glue:GetTable"));
    assertThat(report.at("/error/code").asText()).isEqualTo("NO_CREDENTIALS");
  }

  @Test
  void jdbcOnSqlite() {
    try (JdbcCatalog catalog = sqlite()) {
      Table registered = register(catalog, "db.t", table);
      assertSuitePasses(
          table,
          "db.t",
          List.of("--catalog=jdbc:sqlite:" + folder.resolve("catalog.db")),
          () -> pointer(registered));
    }
  }

  @Test
  void jdbcOnPostgresNamedInPyIcebergsFile() throws IOException {
    try (var postgres = new Postgres();
        JdbcCatalog catalog =
            cloud.jdbcCatalog(
                postgres.url(),
                Map.of("jdbc.user", Postgres.USER, "jdbc.password", Postgres.PASSWORD))) {
      Table registered = register(catalog, "db.t", table);
      String uri =
          postgres
              .url()
              .replace(
                  "jdbc:postgresql://",
                  "postgresql+psycopg2://"
                      + Postgres.USER
                      + ":"
                      + URLEncoder.encode(Postgres.PASSWORD, UTF_8)
                      + "@");
      Files.writeString(
          cli.folder().resolve(".pyiceberg.yaml"),
          "\uFEFFcatalog:\r\n  lake:\r\n    type: sql\r\n    uri: " + uri + "\r\n");

      assertSuitePasses(table, "db.t", List.of("--catalog=lake"), () -> pointer(registered));

      assertThat(
              cli.report(
                      1,
                      List.of(
                          "--catalog=lake", "--property=jdbc.password=wrong-password", "--verbose"),
                      "probe",
                      "db.t")
                  .at("/error/message")
                  .asText())
          .contains("password authentication failed");
      assertThat(cli.run(List.of("probe", "db.t", "--catalog=laek")).err())
          .contains("Did you mean 'lake'?");
      Files.writeString(
          cli.folder().resolve(".pyiceberg.yaml"), "catalog:\n  lake:\n    token: s3cr3t: [\n");
      assertThat(cli.run(List.of("probe", "db.t", "--catalog=lake")).err())
          .contains(".pyiceberg.yaml is not valid YAML", "line 3");
      assertThat(cli.log()).doesNotContain("s3cr3t", "wrong-password");
    }
  }

  @Test
  void anyOtherByItsClass() {
    try (JdbcCatalog catalog = sqlite()) {
      Table registered = register(catalog, "db.t", table);
      List<String> options =
          List.of(
              "--catalog=jdbc:sqlite:" + folder.resolve("catalog.db"),
              "--catalog-name=lake",
              "--warehouse=s3://lake",
              "--property=catalog-impl=" + JdbcCatalog.class.getName());
      assertSuitePasses(table, "db.t", options, () -> pointer(registered));
    }
    assertThat(cli.run(List.of("probe", "db.t", "--property=catalog-impl=no.Such")).err())
        .contains("no.Such", "DEICE_CLASSPATH");
  }

  @Test
  void hiveMetastore() {
    int port = BackgroundProcess.freePort();
    String classPath =
        Stream.of("hive/target/test-classes", "hive/target/metastore/*", "cli/target/deice.jar")
            .map(part -> Project.file("functions/" + part).toString())
            .collect(Collectors.joining(File.pathSeparator));
    try (BackgroundProcess metastore =
        Command.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath,
                "dev.deice.hive.Metastore",
                port,
                pointer(table.load()))
            .in(folder)
            .start()) {
      metastore.await(
          "the metastore has the table", () -> metastore.log().contains("pointer s3://"));
      List<String> options = List.of("--catalog=thrift://127.0.0.1:" + port);
      assertSuitePasses(table, "db.t", options, () -> tell(metastore, ""));

      tell(metastore, "s3://lake/" + table.prefix() + "data");
      assertThat(cli.report(1, options, "run", "db.t").at("/error/message").asText())
          .contains("db.backup, a table of another format");

      Stream.of("hive/partition/f", "hive/junk/f")
          .forEach(key -> cloud.minio().put("lake", key, new byte[1], Instant.now()));
      assertThat(cli.run(List.of("unowned", "s3://lake/hive", options.get(0))).out())
          .contains("1 folder of no table", "s3://lake/hive/junk/");
    }
  }

  private static String tell(BackgroundProcess metastore, String line) {
    int known = pointers(metastore).size();
    new PrintWriter(metastore.process().getOutputStream(), true, UTF_8).println(line);
    metastore.await("the metastore answers", () -> pointers(metastore).size() > known);
    return pointers(metastore).get(known);
  }

  private static List<String> pointers(BackgroundProcess metastore) {
    return metastore
        .log()
        .lines()
        .filter(line -> line.matches("pointer .*json"))
        .map(line -> line.substring("pointer ".length()))
        .toList();
  }
}
