package dev.deice.hive;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * Hive's own metastore on Derby in the working folder, for the system tests. It registers {@code
 * db.t}, and prints that table's pointer at the start and for each line of input. A line that is
 * not empty is the location of a plain Hive table to create, which gets a partition elsewhere.
 */
final class Metastore {
  private Metastore() {}

  /** A metastore looks at each table's folder. This one finds it empty, in the working folder. */
  public static final class NoS3 extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("s3://lake");
    }

    @Override
    public File pathToFile(org.apache.hadoop.fs.Path path) {
      return new File("s3", path.toUri().getPath());
    }
  }

  public static void main(String[] arguments) throws Exception {
    int port = Integer.parseInt(arguments[0]);
    String warehouse = Path.of("warehouse").toAbsolutePath().toUri().toString();
    Map.of(
            "javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll", "true",
            "hive.metastore.schema.verification", "false",
            "hive.metastore.try.direct.sql", "false",
            "hive.metastore.warehouse.dir", warehouse,
            "hive.stats.autogather", "false")
        .forEach(System::setProperty);
    Configuration.addDefaultResource("metastore.xml");
    TxnDbUtil.prepDb(new HiveConf());
    IHMSHandler handler =
        RetryingHMSHandler.getProxy(
            new HiveConf(), new HiveMetaStore.HMSHandler("test", new HiveConf(), false), false);
    var socket = new TServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    var server =
        new Thread(
            new TThreadPoolServer(
                    new TThreadPoolServer.Args(socket)
                        .processor(new TSetIpAddressProcessor<>(handler)))
                ::serve);
    server.setDaemon(true);
    server.start();

    handler.create_database(new Database("db", "", warehouse + "/db", Map.of()));
    var storage = new StorageDescriptor();
    storage.setCols(List.of(new FieldSchema("id", "bigint", "")));
    storage.setLocation(warehouse + "/db/t");
    storage.setSerdeInfo(new SerDeInfo("", "", Map.of()));
    handler.create_table(
        new Table(
            "t",
            "db",
            "test",
            0,
            0,
            0,
            storage,
            List.of(),
            new HashMap<>(
                Map.of(
                    "EXTERNAL",
                    "TRUE",
                    "table_type",
                    "ICEBERG",
                    "metadata_location",
                    arguments[1])),
            null,
            null,
            "EXTERNAL_TABLE"));

    var lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = ""; line != null; line = lines.readLine()) {
      if (!line.isEmpty()) {
        storage.setLocation(line);
        Files.createDirectories(Path.of("s3", URI.create(line).getPath()));
        handler.create_table(
            new Table(
                "backup",
                "db",
                "test",
                0,
                0,
                0,
                storage,
                List.of(new FieldSchema("day", "string", "")),
                new HashMap<>(Map.of("EXTERNAL", "TRUE")),
                null,
                null,
                "EXTERNAL_TABLE"));
        storage.setLocation("s3://lake/hive/partition");
        Files.createDirectories(Path.of("s3/hive/partition"));
        handler.add_partition(
            new Partition(List.of("1"), "db", "backup", 0, 0, storage, new HashMap<>()));
      }
      System.out.println(
          "pointer " + handler.get_table("db", "t").getParameters().get("metadata_location"));
    }
  }
}
