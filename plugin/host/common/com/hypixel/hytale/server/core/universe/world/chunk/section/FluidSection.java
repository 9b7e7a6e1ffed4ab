package com.hypixel.hytale.server.core.universe.world.chunk.section;

import com.hypixel.hytale.component.Component;
import com.hypixel.hytale.component.ComponentType;
import com.hypixel.hytale.server.core.universe.world.storage.ChunkStore;
import standin.Ground;

public record FluidSection(int height) implements Component<ChunkStore> {
    public static ComponentType<ChunkStore, FluidSection> getComponentType() {
        return new ComponentType<>(height -> (int) height == 1 ? new FluidSection(1) : null);
    }

    public int getFluidId(int x, int y, int z) {
        return Ground.isLava(x, 32 * height + (y & 31), z) ? 1 : 0;
    }
}
