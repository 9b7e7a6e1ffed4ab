package wayhold.plugin;

import com.hypixel.hytale.codec.ExtraInfo;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.inventory.ItemStack;
import com.hypixel.hytale.server.core.inventory.container.ItemContainer;
import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import com.hypixel.hytale.server.core.util.BsonUtil;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;

/** Replaces the stacks in some of a player's slots, if all of them still hold what the gateway last saw. */
final class Items {
    /** The keys of a player's file whose getters are named otherwise. */
    private static final Map<String, String> GETTERS = Map.of("HotBar", "getHotbar", "Tool", "getTools");
    private static final List<String> IDENTITY = List.of("Id", "Quantity", "Metadata");

    private record Change(String path, short slot, ItemStack before, ItemStack after) {}

    private Items() {}

    static String perform(Action action) throws Exception {
        String receipt = action.words.next();
        List<Change> changes = new ArrayList<>();
        while (action.words.hasNext()) {
            changes.add(new Change(action.words.next(), Short.parseShort(action.words.next()),
                decode(action.words.next()), decode(action.words.next())));
        }
        return action.whenReady(live -> apply(live, action, receipt, changes)).get();
    }

    private static CompletableFuture<String> apply(LivePlayer live, Action action, String receipt, List<Change> changes)
            throws Exception {
        if (!Saves.areMadeIn(live.world())) {
            throw new Action.Refused("unsaved");
        }
        CompletableFuture<?> before = Saves.force(live);
        for (Change change : changes) {
            if (!holds(container(live, change.path), change)) {
                return before.thenApply(stored -> "stale");
            }
        }
        List<Runnable> undo = new ArrayList<>();
        try {
            for (Change change : changes) {
                ItemContainer container = container(live, change.path);
                ItemStack old = container.getItemStack(change.slot);
                undo.add(0, () -> container.setItemStackForSlot(change.slot, old, false));
                container.setItemStackForSlot(change.slot, change.after, false);
            }
        } catch (Exception | LinkageError failure) {
            undo.forEach(Runnable::run);
            throw failure;
        }
        live.visit().receipts.add(receipt);
        action.outcome = "done";
        return Saves.force(live).thenApply(stored -> "done");
    }

    /** A path is a component's registered id, and then keys, each of which has a getter. Null if it leads nowhere. */
    private static ItemContainer container(LivePlayer live, String path) throws Exception {
        String[] keys = path.split("\\.");
        ComponentType<EntityStore, ?> type = EntityStore.REGISTRY.getData().getComponentType(keys[0]);
        Object found = type == null ? null : live.get(type);
        for (int at = 1; at < keys.length && found != null; at++) {
            Method getter = Game.find(found.getClass(), GETTERS.getOrDefault(keys[at], "get" + keys[at])).orElse(null);
            found = getter == null ? null : Game.call(getter, found);
        }
        return found instanceof ItemContainer container ? container : null;
    }

    private static boolean holds(ItemContainer container, Change change) {
        if (container == null || change.slot < 0 || change.slot >= container.getCapacity()) {
            return false;
        }
        boolean withWear = !ItemStack.isEmpty(change.after);
        return essence(container.getItemStack(change.slot), withWear).equals(essence(change.before, withWear));
    }

    /** A file does not keep the type of a number, so stacks are compared as read from one, with 1.0 as 1. */
    private static BsonDocument essence(ItemStack stack, boolean withWear) {
        String json = ItemStack.isEmpty(stack) ? "{}" : BsonUtil.toJson(ItemStack.CODEC.encode(stack, new ExtraInfo()));
        BsonDocument fields = BsonDocument.parse(json.replaceAll("(?<=\\d)\\.0(?=[,\\s\\]}])", ""));
        fields.keySet().removeIf(key -> !IDENTITY.contains(key) && !(withWear && key.equals("Durability")));
        return fields;
    }

    private static ItemStack decode(String json) {
        return json.isEmpty() ? ItemStack.EMPTY : ItemStack.CODEC.decode(BsonDocument.parse(json), new ExtraInfo());
    }
}
