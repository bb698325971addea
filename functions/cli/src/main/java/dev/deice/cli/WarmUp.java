package dev.deice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import dev.deice.core.storage.TemporaryFolder;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.types.Types;

/**
 * Probes and writes a fake table on its own loopback server and maintains a small local one, so
 * that the launcher can record the classes that they load in its class-data archive.
 */
final class WarmUp {
  private static final String GLUE_TABLE =
      """
      {"Table": {"Name": "t", "DatabaseName": "db", "UpdateTime": 1.0, "VersionId": "1",
        "StorageDescriptor": {"Location": "s3://lake", "Columns": [{"Name": "id"}]},
        "Parameters": {"table_type": "ICEBERG", "metadata_location": "%s"}},
       "DatabaseList": [{"Name": "db"}], "TableList": []}
      """;
  private static final String LISTING =
      "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";

  private WarmUp() {}

  public static void main(String[] unused) throws IOException {
    new OutputOptions().setUpLogging();
    System.setProperty("aws.accessKeyId", "rehearsal");
    System.setProperty("aws.secretAccessKey", "rehearsal");
    System.setProperty("aws.region", "us-east-1");
    System.setProperty("aws.configFile", "/dev/null");
    System.setProperty("aws.sharedCredentialsFile", "/dev/null");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    BaseTable table = table();
    server.createContext("/", exchange -> answer(exchange, table));
    server.start();
    System.setProperty("aws.endpointUrl", "http://127.0.0.1:" + server.getAddress().getPort());
    var out = new PrintWriter(Writer.nullWriter());
    var err = new PrintWriter(System.err, true, UTF_8);
    maintain(out, err);
    // It sends the writes, deletes and commit of a run. Since the server stores nothing, it fails.
    Main.execute(out, out, "doctor", "db.t");
    System.exit(
        Math.max(
            Main.execute(out, err, "probe", "db.t", "--json"),
            Main.execute(out, err, "probe", "db.t", "--no-listing")));
  }

  /** Its exit code is ignored: without these classes, the archive still serves other commands. */
  private static void maintain(PrintWriter out, PrintWriter err) {
    try (var folder = TemporaryFolder.create();
        var table =
            DemoTable.write(
                folder.path(),
                6,
                Instant.EPOCH.plus(20_000, ChronoUnit.DAYS),
                ProgressListener.SILENT)) {
      Main.execute(
          out,
          err,
          "run",
          DemoTable.NAME,
          "--catalog=" + table.catalogUrl(),
          "--state-dir=" + folder.path().resolve("state"),
          "--steps=compact,manifests,analyze,expire,sweep",
          "--retain=1d",
          "--sort-by=path");
      // Delete files and the row path use Iceberg's own reader.
      table.readBack();
    } catch (RuntimeException | LinkageError e) {
      err.println("Could not rehearse a run: " + e);
    }
  }

  private static BaseTable table() {
    var catalog = new InMemoryCatalog();
    catalog.initialize("rehearsal", Map.of("warehouse", "s3://lake"));
    catalog.createNamespace(Namespace.of("db"));
    var table =
        (BaseTable)
            catalog.createTable(
                TableIdentifier.of("db", "t"),
                new Schema(Types.NestedField.required(1, "id", Types.LongType.get())));
    DataFile file =
        DataFiles.builder(table.spec())
            .withPath("s3://lake/1.parquet")
            .withFileSizeInBytes(1)
            .withRecordCount(1)
            .build();
    table.newFastAppend().appendFile(file).commit();
    return table;
  }

  private static void answer(HttpExchange exchange, BaseTable table) throws IOException {
    exchange.getRequestBody().readAllBytes();
    String location = "s3:/" + exchange.getRequestURI().getPath();
    byte[] body = LISTING.getBytes(UTF_8);
    if (exchange.getRequestHeaders().containsKey("X-Amz-Target")) {
      body =
          GLUE_TABLE.formatted(table.operations().current().metadataFileLocation()).getBytes(UTF_8);
    } else if (exchange.getRequestMethod().equals("GET") && location.contains("/metadata/")) {
      try (var in = table.io().newInputFile(location).newStream()) {
        body = in.readAllBytes();
      }
    }
    exchange.sendResponseHeaders(200, body.length);
    try (var out = exchange.getResponseBody()) {
      out.write(body);
    }
  }
}
