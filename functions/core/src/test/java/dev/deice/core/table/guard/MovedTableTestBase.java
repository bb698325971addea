package dev.deice.core.table.guard;

import dev.deice.core.fixture.TestTable;
import dev.deice.core.fixture.WarehouseTestBase;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;

/** Commits to the table as another catalog would. */
abstract class MovedTableTestBase extends WarehouseTestBase {
  /** Commits through another name, which the catalog then forgets. */
  String commitElsewhere(String from, Consumer<TestTable> commits) {
    warehouse.catalog().registerTable(TableIdentifier.of("db", "elsewhere"), from);
    TestTable elsewhere = new TestTable(warehouse, "elsewhere");
    commits.accept(elsewhere);
    String pointer = elsewhere.pointer();
    forget("elsewhere");
    return pointer;
  }

  String commitElsewhere(String from, int commits) {
    return commitElsewhere(from, elsewhere -> append(elsewhere, commits));
  }

  static void append(TestTable to, int commits) {
    IntStream.range(0, commits).forEach(commit -> to.append());
  }

  void forget(String name) {
    warehouse.catalog().dropTable(TableIdentifier.of("db", name), false);
  }

  void pointAt(String file) {
    forget("t");
    warehouse.catalog().registerTable(TableIdentifier.of("db", "t"), file);
  }

  String rename(String file, String name) {
    String renamed = copy(file, name);
    warehouse.remove(file);
    return renamed;
  }

  String copy(String file, String name) {
    return warehouse.put(
        file.replaceFirst("[^/]+$", name + ".metadata.json"), Duration.ZERO, warehouse.read(file));
  }

  /** Leaves the table with a log of three, far from its first versions, and gives one of those. */
  String outgrowTheLog() {
    table.set("write.metadata.previous-versions-max", "3");
    table.append();
    String early = table.pointer();
    append(table, 8);
    return early;
  }
}
