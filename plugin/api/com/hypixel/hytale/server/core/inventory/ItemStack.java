package com.hypixel.hytale.server.core.inventory;

import com.hypixel.hytale.codec.builder.BuilderCodec;

public class ItemStack {
    public static final BuilderCodec<ItemStack> CODEC = new BuilderCodec<>();
    public static final ItemStack EMPTY = new ItemStack();

    public static native boolean isEmpty(ItemStack stack);
}
