guest_assets(iconv)
