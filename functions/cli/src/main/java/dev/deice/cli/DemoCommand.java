package dev.deice.cli;

import dev.deice.cli.demo.DemoLake;
import dev.deice.cli.demo.DemoTable;
import dev.deice.cli.shell.ShellWords;
import dev.deice.cli.terminal.Printable;
import dev.deice.cli.terminal.ProgressLine;
import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.runtime.text.Units;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs the real commands on a generated table, and prints each as a user would type it. */
@Command(
    name = "demo",
    description = "Build a bloated table locally, repair it, and roll back a bad overwrite.",
    footer = {"  deice demo", "  deice demo --lake s3://my-bucket/demo"})
final class DemoCommand implements Callable<Integer> {
  private static final int COMMITS = 336;
  private static final String KEEP_TEN = "--keep-metadata=10";

  @Spec
  @SuppressWarnings("NullAway.Init") // Set by picocli.
  CommandSpec spec;

  @Option(
      names = "--lake",
      paramLabel = "LOCATION",
      order = 0,
      description =
          "Only write four tables to try deice on: into an empty folder, local or s3://, with the catalog ./demo.db.")
  @Nullable String lake;

  @Mixin OutputOptions output = new OutputOptions();

  @Override
  public Integer call() {
    output.setUpLogging();
    if (lake != null) {
      return writeLake(lake);
    }
    Path folder = freshFolder();
    ProgressLine progress = output.progress(spec.commandLine().getErr());
    print("Writing six weeks of commits to a new Iceberg table in " + folder);
    progress.begin(DemoTable.NAME);
    try (DemoTable table = DemoTable.write(folder, COMMITS, Instant.now(), progress)) {
      progress.end();
      return repair(table, "--state-dir=" + folder.resolve("state"), folder.resolve("report.html"));
    } finally {
      progress.end();
    }
  }

  private int writeLake(String location) {
    if (output.json) {
      throw new DeiceException(ErrorCode.INVALID_INPUT, "--lake has no report. Leave out --json.");
    }
    Path catalog = Path.of("demo.db").toAbsolutePath();
    print("Writing a lake to " + location);
    List<String> tables =
        DemoLake.write(
            new Connection(new ConnectionOptions()).storage(),
            location,
            catalog,
            Instant.now(),
            output.progress(spec.commandLine().getErr()));
    print("Wrote " + String.join(", ", tables) + ". Next, look at them:");
    print("  " + commandLine(List.of("probe", "*.*", "--catalog=jdbc:sqlite:" + catalog)));
    return ExitStatus.DONE;
  }

  private int repair(DemoTable table, String state, Path page) {
    show(arguments("probe", table, KEEP_TEN, state));
    show(arguments("report", table, KEEP_TEN, state, "--reclaimable", "--out=" + page));
    // The JSON document is printed only after the rows have been read back.
    var document = new StringWriter();
    int status =
        execute(
            output.json ? new PrintWriter(document) : textOutput(),
            arguments("run", table, KEEP_TEN, state),
            output.json ? List.of("--json") : List.of());
    if (status == ExitStatus.DONE) {
      DemoTable.RowsRead read = table.readBack();
      print("");
      print(
          "Read back all %s, and the %s of the oldest retained snapshot: each is as it was written."
              .formatted(Units.count(read.current(), "row"), Units.count(read.oldest())));
      rollBackAnOverwrite(table, state);
      print("");
      print("Open " + page + " for charts of the table as it was before.");
      print("The table stays in " + table.location() + ". Next, see what keeping less would free:");
      print("  " + commandLine(arguments("plan", table, "--retain=3d", state)));
    }
    spec.commandLine().getOut().print(document);
    spec.commandLine().getOut().flush();
    return status;
  }

  private void rollBackAnOverwrite(DemoTable table, String state) {
    print("");
    print("Now a job with a wrong filter overwrites the whole table.");
    long good = table.overwriteByMistake();
    show(arguments("history", table, state, "--limit=4"));
    show(arguments("rollback", table, state, "--to=" + good, "--apply"));
    print("");
    print("Read back all %s again.".formatted(Units.count(table.readBack().current(), "row")));
  }

  private void show(List<String> command) {
    if (execute(textOutput(), command, List.of()) != ExitStatus.DONE) {
      throw new DeiceException(
          ErrorCode.UNEXPECTED_ERROR, "The demo's " + command.get(0) + " failed.");
    }
  }

  private static Path freshFolder() {
    try {
      String parent = System.getenv().getOrDefault("TMPDIR", "");
      return Files.createTempDirectory(
              Path.of(parent.isEmpty() ? System.getProperty("java.io.tmpdir") : parent),
              "deice-demo-")
          .toRealPath();
    } catch (IOException e) {
      throw new DeiceException(
          ErrorCode.STORAGE_ERROR,
          "Could not make a folder for the demo: " + e + ". Set TMPDIR to a writable folder.",
          e);
    }
  }

  private static List<String> arguments(String command, DemoTable table, String... options) {
    return Stream.concat(
            Stream.of(command, DemoTable.NAME, "--catalog=" + table.catalogUrl()),
            Stream.of(options))
        .toList();
  }

  private int execute(PrintWriter out, List<String> shown, List<String> more) {
    print("");
    print("$ " + commandLine(shown));
    String[] all = Stream.concat(shown.stream(), more.stream()).toArray(String[]::new);
    return Main.execute(out, spec.commandLine().getErr(), all);
  }

  private static String commandLine(List<String> words) {
    return Stream.concat(Stream.of(ShellWords.program()), words.stream().map(ShellWords::quote))
        .collect(Collectors.joining(" "));
  }

  private PrintWriter textOutput() {
    return output.json ? spec.commandLine().getErr() : spec.commandLine().getOut();
  }

  private void print(String line) {
    textOutput().println(Printable.of(line));
  }
}
