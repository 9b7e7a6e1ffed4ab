package wayhold.plugin;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Tells the gateway which items this server has, its mods' included. The table's type differs between builds. */
final class Catalog {
    private static final String ITEM = "com.hypixel.hytale.server.core.asset.type.item.config.Item";
    private static final String TEXTS = "com.hypixel.hytale.server.core.modules.i18n.I18nModule";

    private String report;
    private long listedAt;

    /** Assets can be reloaded while the server runs, so the items are listed anew each minute. */
    String report() throws Exception {
        if (report == null || System.nanoTime() - listedAt > MINUTES.toNanos(1)) {
            report = list();
            listedAt = System.nanoTime();
        }
        return report;
    }

    private static String list() throws Exception {
        Object table = Game.call(Class.forName(ITEM).getMethod("getAssetMap"), null);
        Object texts = Game.call(Class.forName(TEXTS).getMethod("get"), null);
        Method translate = texts.getClass().getMethod("getMessage", String.class, String.class);
        StringJoiner line = new StringJoiner(" ").add("items");
        for (Object item : new TreeMap<Object, Object>((Map<?, ?>) Game.get(table, "getAssetMap")).values()) {
            Object name = Game.call(translate, texts, "en-US", Game.get(item, "getTranslationKey"));
            line.add(Reports.line(Game.get(item, "getId"), Objects.requireNonNullElse(name, ""),
                Game.get(item, "getMaxStack"), Game.get(item, "getMaxDurability")));
        }
        return line.toString();
    }
}
